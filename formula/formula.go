// Package formula compiles and evaluates expressions over JSON values.
//
// Expressions are exact (numbers are decimals), pure (all they see is their
// [Env]) and bounded (an evaluation that costs too much is an error).
// A [Program] is the same language over the values and functions of a host.
package formula

import (
	"fmt"
	"time"
)

// Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	source string
	root   node
	reads  []Read
	slots  int
}

// Read is one use of a free variable: a.b.c has Name a and Path [b c].
type Read struct {
	Name string
	// Path holds the field names that follow, up to the first index or computed name.
	Path []string
	// Optional says that this use allows for the variable itself being null:
	// it is followed by ?., is left of ??, or is compared with null.
	Optional bool
	// Offset is where the name starts, in bytes into the source.
	Offset int
}

// Env gives an evaluation its variables and its time.
type Env interface {
	// Lookup returns a variable as valid JSON, or false if it is null. An
	// evaluation asks for a name at most once, and neither changes nor keeps the bytes.
	Lookup(name string) ([]byte, bool)
	// Now is the value of now(). An evaluation asks for it at most once.
	Now() time.Time
}

// Error is a failure to compile or to evaluate.
type Error struct {
	// Offset is the place of the cause, in bytes into the source.
	Offset int
	// Message names the cause. Hint, which may be empty, says what to do.
	Message, Hint string

	cause error
}

// Unwrap returns the host's error, if that is the cause.
func (e *Error) Unwrap() error { return e.cause }

func (e *Error) Error() string {
	if e.Hint == "" {
		return e.Message
	}
	return e.Message + " (" + e.Hint + ")"
}

// Compile checks source and prepares it for evaluation. Its error is an [*Error].
func Compile(source string) (_ *Expr, err error) {
	defer catch(&err)
	c := newCompiler(source)
	root := c.compile(c.tree)
	return &Expr{source: source, root: root, reads: c.sortedReads(), slots: c.slots}, nil
}

// Source returns the text that was compiled.
func (e *Expr) Source() string { return e.source }

// Reads returns every use of a free variable, in source order. The caller must not change it.
func (e *Expr) Reads() []Read { return e.reads }

// Eval returns the expression's value as compact JSON. Its error is an [*Error].
func (e *Expr) Eval(env Env) ([]byte, error) { return e.EvalWith(env, nil) }

// raise unwinds to Compile or Eval, which spares every operator an error result.
func raise(offset int, hint, format string, args ...any) {
	panic(&Error{Offset: offset, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}
