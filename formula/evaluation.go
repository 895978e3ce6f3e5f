package formula

import (
	"bytes"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxSourceBytes = 64 << 10
	maxSourceDepth = 500
	maxValueBytes  = 4 << 20
	maxValueDepth  = 1000
	maxSteps       = 5_000_000
	bytesPerStep   = 16
)

// node is a compiled part of an expression.
type node func(*evaluation) value

// evaluation is the state of one call of Eval.
type evaluation struct {
	env   Env
	scope Scope // in place of env, for a Program
	memo  *Memo
	slots []slot
	now   value
	steps int
	at    int // offset of the operation in progress, for errors

	// #, #index and #acc of the innermost function that iterates.
	item  value
	index int
	acc   value

	input   bytes.Buffer
	decoder *jsontext.Decoder
	passed  []Value // the arguments of a host's function
}

// slot holds a variable, free or bound by let.
type slot struct {
	value  value
	loaded bool
}

var evaluations = sync.Pool{New: func() any { return &evaluation{decoder: new(jsontext.Decoder)} }}

func startEvaluation(env Env, slots int) *evaluation {
	r := evaluations.Get().(*evaluation)
	r.env = env
	r.slots = append(r.slots, make([]slot, slots)...)
	return r
}

func (r *evaluation) release() {
	clear(r.slots)
	clear(r.passed)
	*r = evaluation{slots: r.slots[:0], decoder: r.decoder, passed: r.passed[:0]}
	evaluations.Put(r)
}

func (r *evaluation) fail(hint, format string, args ...any) {
	raise(r.at, hint, format, args...)
}

// spend is called before the work that it pays for, wherever the cost is known by then.
func (r *evaluation) spend(steps int) {
	if steps > maxSteps-r.steps {
		r.fail("move work of this size into a task", "the expression takes more than %d steps", maxSteps)
	}
	r.steps += steps
}

func (r *evaluation) spendBytes(n int) { r.spend(n / bytesPerStep) }

// reserveText pays for a text that is about to be built.
func (r *evaluation) reserveText(n int) {
	if n > maxValueBytes {
		r.fail("", "a text of %d bytes is over the limit of 4 MiB", n)
	}
	r.spendBytes(n)
}

// descend pays for one more level of a walk through a value.
func (r *evaluation) descend(depth int) int {
	if depth > maxValueDepth {
		r.fail("", "a value is nested more than %d levels deep", maxValueDepth)
	}
	r.spend(1)
	return depth + 1
}
