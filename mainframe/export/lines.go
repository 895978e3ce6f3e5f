package export

import "io"

// textOutput has batches that fit a core's cache.
func textOutput(newEncoder func() encoder) output {
	return output{newEncoder: newEncoder, batchBytes: 256 << 10, batchValues: 64 << 10, maxWorkers: 32}
}

// lines is a batch of text on its way out.
type lines struct {
	out  io.Writer
	text []byte
}

func (l *lines) seal() error { return nil }

func (l *lines) commit(*Summary) error {
	_, err := l.out.Write(l.text)
	l.text = l.text[:0]
	return err
}
