package supervise

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// streams are the pipes to and from a child. Those of package exec would either wait for a grandchild that holds
// one, or close it with output still unread.
type streams struct {
	childEnds []*os.File
	input     *os.File
	outputs   []*output
}

type output struct {
	pipe  *os.File
	err   error
	ended chan struct{}
}

func (s *streams) connect(cmd *exec.Cmd) error {
	return errors.Join(s.feed(&cmd.Stdin), s.collect(&cmd.Stdout), s.collect(&cmd.Stderr))
}

func (s *streams) feed(stream *io.Reader) error {
	source := *stream
	if _, direct := source.(*os.File); direct || source == nil {
		return nil
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return err
	}
	*stream, s.input, s.childEnds = theirs, ours, append(s.childEnds, theirs)
	go func() {
		_, _ = io.Copy(ours, source) // a child need not read its input
		ours.Close()
	}()
	return nil
}

func (s *streams) collect(stream *io.Writer) error {
	sink := *stream
	if _, direct := sink.(*os.File); direct || sink == nil {
		return nil
	}
	ours, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	out := &output{pipe: ours, ended: make(chan struct{})}
	*stream, s.outputs, s.childEnds = theirs, append(s.outputs, out), append(s.childEnds, theirs)
	go out.copyTo(sink)
	return nil
}

func (o *output) copyTo(sink io.Writer) {
	defer close(o.ended)
	_, o.err = io.Copy(sink, o.pipe)
	if errors.Is(o.err, os.ErrDeadlineExceeded) {
		_, o.err = sink.Write(unread(o.pipe))
	}
	o.pipe.Close()
}

func (s *streams) closeChildEnds() {
	for _, end := range s.childEnds {
		end.Close()
	}
}

// ended is closed once no process holds an output.
func (s *streams) ended() <-chan struct{} {
	ended := make(chan struct{})
	go func() {
		for _, out := range s.outputs {
			<-out.ended
		}
		close(ended)
	}()
	return ended
}

// close passes on what has been written, and waits for no more.
func (s *streams) close() (err error) {
	if s.input != nil {
		s.input.Close()
	}
	for _, out := range s.outputs {
		_ = out.pipe.SetReadDeadline(time.Now()) // fails if it has ended, and on Windows, where no writer is left
		<-out.ended
		err = errors.Join(err, out.err)
	}
	return err
}
