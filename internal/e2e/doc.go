// Package e2e tests the segno binary from outside: as processes, over HTTP and on the command line.
package e2e
