//go:build !linux

package export

import "io"

func forBulkWrites(out io.Writer) io.Writer { return out }
