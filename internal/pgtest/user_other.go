//go:build !unix

package pgtest

import "os/exec"

// On Windows, PostgreSQL gives up its privileges by itself.
func unprivileged(*exec.Cmd) {}

func handOver(string) error { return nil }
