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
)

// What a task gets when it doesn't say otherwise.
const (
	DefaultRetries        = 3
	DefaultBackoff        = time.Second
	DefaultAttemptTimeout = 30 * time.Second
)

// Task is the declaration of one piece of work. Options that are zero take their default.
type Task struct {
	Name  string
	Kind  Kind
	Title string

	Queue string // worker and async; the task's name by default
	Call  *Call  // sync and async
	Form  *Form  // customer; nil accepts any output
	Role  string // customer: a member of staff with this role does it

	Publish string // async: the subject of a message to the broker

	Input          *Expression
	Timeout        time.Duration // from the opening, across all attempts
	AttemptTimeout time.Duration // of one HTTP call
	Retries        *int
	Backoff        time.Duration // before the first retry; it doubles after each
	Compensate     *Ref
	Rerun          bool // onResume = rerun

	Pos    Pos
	places map[string]Pos // of its options
}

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

// Chain is steps in sequence. A guard, which is an onFailure or onTimeout step, applies to the step before it.
type Chain []Step

// StepKind says what a step does.
type StepKind string

// The kinds of step.
const (
	StepTask      StepKind = "task"
	StepChain     StepKind = "chain" // several steps that stand where one may
	StepParallel  StepKind = "parallel"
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
	Task      string      // task
	Chain     Chain       // chain; the handler of a guard
	Parallel  []Chain     // parallel
	Branches  []Branch    // decisionBranch
	On        *Expression // decisionBranch; nil chooses by the outcome of the step before
	Text      string      // the outcome of finish, the reason of abort
	DependsOn []Ref       // any step but a guard

	Pos Pos
}

// IsGuard reports whether the step guards the one before it.
func (s *Step) IsGuard() bool { return s.Kind == StepOnFailure || s.Kind == StepOnTimeout }

// Branch is one way out of a decision.
type Branch struct {
	Label string
	Else  bool
	Chain Chain
	Pos   Pos
}
