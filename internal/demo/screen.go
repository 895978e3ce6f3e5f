package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/segno-flow/segno/internal/render"
)

var errQuit = errors.New("the visitor has left")

// style is the parameter of an escape sequence that sets how text looks.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

// screen is the visitor's terminal.
type screen struct {
	out    io.Writer
	colour bool
	lines  <-chan string // closed at the end of the input
}

func newScreen(ctx context.Context, in io.Reader, out io.Writer, colour bool) *screen {
	lines := make(chan string)
	go func() {
		defer close(lines)
		for typed := bufio.NewScanner(in); typed.Scan(); {
			select {
			case lines <- typed.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return &screen{out, colour, lines}
}

func (s *screen) styled(look style, text string) string {
	if text = render.Line(text); !s.colour {
		return text
	}
	return "\x1b[" + string(look) + "m" + text + "\x1b[0m"
}

func (s *screen) printf(format string, args ...any) { fmt.Fprintf(s.out, format, args...) }

// ask returns the visitor's choice, or errQuit.
func (s *screen) ask(ctx context.Context, q question, more ...choice) (choice, error) {
	choices := slices.Concat(q.choices, more)
	var menu []string
	for _, c := range choices {
		menu = append(menu, s.styled(cyan, "["+c.key+"]")+" "+c.label)
	}
	s.printf("\n%s\n", s.styled(bold, q.text))
	for {
		s.printf("%s\n> ", strings.Join(menu, "   "))
		typed, more := s.read(ctx)
		at := slices.IndexFunc(choices, func(c choice) bool { return typed == "" || typed == c.key || typed == c.label })
		switch {
		case !more, typed == quit.key, typed == quit.label, at >= 0 && choices[at] == quit:
			return quit, errQuit
		case at >= 0:
			return choices[at], nil
		}
		s.printf("Type one of these keys and Enter, or q to quit.\n")
	}
}

func (s *screen) read(ctx context.Context) (typed string, more bool) {
	select {
	case typed, more = <-s.lines:
	case <-ctx.Done():
	}
	if !more {
		s.printf("\n")
	}
	return strings.ToLower(strings.TrimSpace(typed)), more
}
