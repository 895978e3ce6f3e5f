package export

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// forBulkWrites lessens the kernel's work for each byte written to a pipe or a file. That work is done
// by one thread at a time, so it bounds the speed. The calls are only advice, and may fail.
func forBulkWrites(out io.Writer) io.Writer {
	const pipeSize = 1 << 20 // the most that needs no privilege
	file, ok := out.(*os.File)
	if !ok {
		return out
	}
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil {
		return out
	}
	switch system.Type {
	case unix.PIPEFS_MAGIC:
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETPIPE_SZ, pipeSize)
	case unix.EXT4_SUPER_MAGIC:
		return reserving{file}
	}
	return out
}

// reserving takes the blocks for a whole write at once, where ext4 would account for each in turn.
type reserving struct{ file *os.File }

func (r reserving) Write(data []byte) (int, error) {
	const worthwhile = 128 << 10
	if offset, err := r.file.Seek(0, io.SeekCurrent); err == nil && len(data) >= worthwhile {
		_ = unix.Fallocate(int(r.file.Fd()), unix.FALLOC_FL_KEEP_SIZE, offset, int64(len(data)))
	}
	return r.file.Write(data)
}
