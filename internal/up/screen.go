package up

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/segno-flow/segno/internal/render"
)

const (
	ownLabel    = "segno"
	longestLine = 64 << 10
)

// screen writes whole lines, each behind the name of whom it is from or about. A program's own lines have a bar
// after the name, and the launcher's have a star.
type screen struct {
	mu     sync.Mutex
	notes  io.Writer
	width  int
	colour bool
}

func newScreen(config Config) *screen {
	s := &screen{notes: config.Stderr, width: len(ownLabel), colour: config.Colour}
	for name, m := range config.File.Spec.Members {
		if m.Replicas > 1 {
			name = fmt.Sprintf("%s.%d", name, m.Replicas)
		}
		s.width = max(s.width, len(name))
	}
	return s
}

var colours = []int{32, 33, 34, 35, 36, 92, 93, 94, 95, 96}

func (s *screen) prefix(label, mark string) string {
	prefix := fmt.Sprintf("%-*s %s", s.width, label, mark)
	if s.colour {
		return fmt.Sprintf("\x1b[%dm%s\x1b[0m ", colours[crc32.ChecksumIEEE([]byte(label))%uint32(len(colours))], prefix)
	}
	return prefix + " "
}

func (s *screen) write(to io.Writer, lines []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = to.Write(lines) // a full disk is no reason to stop the members
}

func (s *screen) note(label, format string, args ...any) {
	s.write(s.notes, []byte(s.prefix(label, "*")+render.Line(fmt.Sprintf(format, args...))+"\n"))
}

func (s *screen) say(format string, args ...any) { s.note(ownLabel, format, args...) }

// prefixer is one stream of one process.
type prefixer struct {
	screen  *screen
	to      io.Writer
	prefix  string
	partial []byte
}

func (s *screen) prefixer(label string, to io.Writer) *prefixer {
	return &prefixer{screen: s, to: to, prefix: s.prefix(label, "|")}
}

func (p *prefixer) Write(text []byte) (int, error) {
	var lines []byte
	for part := range bytes.Lines(text) {
		if p.partial = append(p.partial, part...); bytes.HasSuffix(part, []byte("\n")) || len(p.partial) >= longestLine {
			lines = p.appendLine(lines)
		}
	}
	if len(lines) > 0 {
		p.screen.write(p.to, lines)
	}
	return len(text), nil
}

func (p *prefixer) appendLine(lines []byte) []byte {
	lines = append(append(append(lines, p.prefix...), bytes.TrimRight(p.partial, "\r\n")...), '\n')
	p.partial = p.partial[:0]
	return lines
}

// flush writes a last line that has no end.
func (p *prefixer) flush() {
	if len(p.partial) > 0 {
		p.screen.write(p.to, p.appendLine(nil))
	}
}
