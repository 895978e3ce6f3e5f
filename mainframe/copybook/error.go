package copybook

import "fmt"

// A Position is a place in a copybook. Lines and columns count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

func (p Position) errorf(format string, args ...any) error {
	return &Error{p, fmt.Sprintf(format, args...)}
}

// An Error is a mistake in a copybook.
type Error struct {
	Pos    Position
	Reason string
}

func (e *Error) Error() string { return e.Pos.String() + ": " + e.Reason }
