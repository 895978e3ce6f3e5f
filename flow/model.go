// Package flow is the flow language. Flow text, its JSON form and the Go builder all produce a [Flow], which
// [Compile] checks and turns into the [Plan] that an engine runs. The package does no I/O.
package flow

import "time"

// Flow declares tasks, chains them, and says where a customer may resume or go back.
type Flow struct {
	Name          string
	Tasks         []Task
	Chain         Chain
	Checkpoints   []Ref
	Resets        []ResetRule
	NonResettable []Ref
	Output        *Expression // nil: the output of the last step
	Labels        []Label
	Page          *Page // nil: the defaults

	Pos    Pos
	File   string // for messages
	Source string // the text that it was read from, if any

	fromJSON bool // Source is JSON
}

// Pos is a place in a flow's source. Lines and columns count from 1; the zero Pos is no place.
type Pos struct{ Line, Column int }

// Ref names a task.
type Ref struct {
	Name string
	Pos  Pos
}

// Expression is the source of a formula.
type Expression struct {
	Source string
	Pos    Pos // of its first character
}

// ResetRule lets a customer go back to one of To while one of From is open.
type ResetRule struct{ From, To []Ref }

// Kind says who does a task, and whether the chain waits for it.
type Kind string

// The kinds of task.
const (
	KindCustomer Kind = "customer" // a person
	KindSync     Kind = "sync"     // a service, called over HTTP
	KindWorker   Kind = "worker"   // a worker that pulls from a queue
	KindAsync    Kind = "async"    // a worker, a service or a broker's responder; the chain goes on as soon as it is queued
	KindTimer    Kind = "timer"    // the clock
	KindSignal   Kind = "signal"   // an event from outside
	KindSubflow  Kind = "subflow"  // a run of another flow
)

// Queued reports whether tasks of this kind wait in a queue, and are done in attempts.
func (k Kind) Queued() bool { return k == KindWorker || k == KindSync || k == KindAsync }

// What a task gets when it doesn't say otherwise.
const (
	DefaultRetries        = 3
	DefaultBackoff        = time.Second
	DefaultAttemptTimeout = 30 * time.Second
	DefaultLimit          = 1000 // items of each that are open at once
	DefaultMax            = 100  // rounds of until
)

// Task is the declaration of one piece of work. Options that are zero take their default.
type Task struct {
	Name  string
	Kind  Kind
	Title string

	Queue string // worker and async; the task's name by default
	Call  *Call  // sync and async
	Form  *Form  // customer and signal; nil accepts any output
	Role  string // customer: a member of staff with this role does it

	Ask   *Form  // customer: what pages ask in place of a form, while any answer goes
	Help  string // customer
	NotBy []Ref  // staff: whoever did one of these tasks can't do this one

	Progress string // what the customer's page says while it is open

	Publish string // async: the subject of a message to the broker

	After time.Duration // timer: from its opening
	At    *Expression   // timer: a time, in place of After
	Flow  string        // subflow; the task's name by default

	Each  *Expression // a list: the task is done once for each item
	Limit int         // how many items may be open at once
	Until *Expression // the task is done again until this is true
	Max   int         // how many times at most

	Input          *Expression
	Timeout        time.Duration // from the opening, across all attempts
	AttemptTimeout time.Duration // of one HTTP call
	Retries        *int
	Backoff        time.Duration // before the first retry; it doubles after each
	Compensate     *Ref
	Rerun          bool // onResume = rerun

	Pos    Pos
	places map[string]Pos // of its options

	emptyRole bool // the builder was given one, which must not pass for none
}

// IsCustomers reports whether the customer does the task, and not staff or a system.
func (t *Task) IsCustomers() bool { return t.Kind == KindCustomer && t.Role == "" }

// place returns where an option was written, or else where the task was.
func (t *Task) place(option string) Pos {
	if at, ok := t.places[option]; ok {
		return at
	}
	return t.Pos
}

// Call is a request to a service that the server's configuration names: "POST risk/scores".
type Call struct {
	Method  string
	Service string
	Path    string // empty, or from its leading slash; {name} is filled from the task's input
}

// Chain is steps in sequence. A guard, which is an onFailure or onTimeout step, and meanwhile apply to the step
// before them.
type Chain []Step

// StepKind says what a step does.
type StepKind string

// The kinds of step.
const (
	StepTask      StepKind = "task"
	StepChain     StepKind = "chain" // several steps that stand where one may
	StepParallel  StepKind = "parallel"
	StepRace      StepKind = "race"
	StepMeanwhile StepKind = "meanwhile"
	StepResetTo   StepKind = "resetTo"
	StepDecision  StepKind = "decisionBranch"
	StepOnFailure StepKind = "onFailure"
	StepOnTimeout StepKind = "onTimeout"
	StepSkip      StepKind = "skip"
	StepFinish    StepKind = "finish"
	StepAbort     StepKind = "abort"
)

// Step is one link of a chain.
type Step struct {
	Kind      StepKind
	Task      string      // task; the target of resetTo
	Chain     Chain       // chain; the handler of a guard; what meanwhile runs
	Parallel  []Chain     // the lanes of parallel and race
	Note      *Expression // resetTo
	Branches  []Branch    // decisionBranch
	On        *Expression // decisionBranch; nil chooses by the outcome of the step before
	Text      string      // the outcome of finish, the reason of abort
	DependsOn []Ref       // any step that is not attached

	Pos Pos
}

// IsGuard reports whether the step guards the one before it.
func (s *Step) IsGuard() bool { return s.Kind == StepOnFailure || s.Kind == StepOnTimeout }

// IsAttached reports whether the step applies to the one before it, and doesn't follow it.
func (s *Step) IsAttached() bool { return s.IsGuard() || s.Kind == StepMeanwhile }

// Split returns a chain's first step with those attached to it, the last of which is the outermost, and the rest.
func (c Chain) Split() (first, rest Chain) {
	n := 1
	for n < len(c) && c[n].IsAttached() {
		n++
	}
	return c[:n], c[n:]
}

// Branch is one way out of a decision.
type Branch struct {
	Label string
	Else  bool
	Chain Chain
	Pos   Pos
}
