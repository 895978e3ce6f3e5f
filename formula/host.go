package formula

import (
	"time"
)

// Scope gives a [Program] its variables.
type Scope interface {
	// Variable returns the zero Value for a name that it doesn't know. An evaluation asks for a name at most once.
	Variable(name string) Value
	// Now is the value of now().
	Now() time.Time
}

// Record is an object of the host, whose fields are fetched only when they are read. It must be a pointer: two
// records are equal if they are the same one.
type Record interface {
	Field(name string) (Value, error)
}

// Table is a Record whose entries are also found by a key of any type, as in table[key] and key in table.
type Table interface {
	Record
	Entry(key Value) (Value, error)
	Has(key Value) bool
}

// Function is a function of the host. It must be pure, as the built-in ones are.
type Function struct {
	// Parameters are as errors show them, such as "amount, places?": "x?" may be left out and "..." takes more.
	Parameters string
	// Call must not keep args.
	Call func(scope Scope, args []Value) (Value, error)
}

// Program is an expression over a host's own values, which never pass through JSON. It is safe for concurrent use.
type Program struct {
	syntax syntax
	root   node
	slots  int
}

// NewProgram is [Compile] for a host, which may add functions. Its error is an [*Error].
func NewProgram(source string, functions map[string]Function) (_ *Program, err error) {
	defer catch(&err)
	c := newCompiler(source)
	c.hosted = functions
	root := c.compile(c.tree)
	return &Program{syntax: c.syntax, root: root, slots: c.slots}, nil
}

// Run returns the program's value. Its error is an [*Error], which wraps any error of the host.
func (p *Program) Run(scope Scope) (_ Value, err error) {
	defer catch(&err)
	r := startEvaluation(nil, p.slots)
	defer r.release()
	r.scope = scope
	return r.export(p.root(r)), nil
}

// IsBuiltIn reports whether the language has a function of that name.
func IsBuiltIn(name string) bool {
	_, ok := functions[name]
	return ok
}

func (f Function) adapt() function {
	return function{f.Parameters, func(c call) value {
		c.passed = c.passed[:0]
		for _, arg := range c.args {
			c.passed = append(c.passed, c.export(arg))
		}
		return c.accept(f.Call(c.scope, c.passed))
	}}
}

func (r *evaluation) export(v value) Value { return Value{r.open(v)} }

func (r *evaluation) accept(v Value, err error) value {
	if err != nil {
		panic(&Error{Offset: r.at, Message: err.Error(), cause: err})
	}
	return v.v
}
