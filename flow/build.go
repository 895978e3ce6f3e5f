package flow

import (
	"cmp"
	"slices"
	"time"
)

// New starts a flow that is written in Go. Like a parsed one, it is judged by [Compile], not on the way.
func New(name string) *Flow { return &Flow{Name: name} }

// Run sets the flow's chain.
func (f *Flow) Run(chain Steps) *Flow {
	f.Chain = chain.steps()
	return f
}

// ConfigureCheckpoints makes tasks checkpoints: once one is done, a resume repeats nothing before it.
func (f *Flow) ConfigureCheckpoints(tasks ...Task) *Flow {
	f.Checkpoints = append(f.Checkpoints, refs(tasks)...)
	return f
}

// ConfigureResetTasks lets a customer go back to any of to while from is open.
func (f *Flow) ConfigureResetTasks(from Task, to ...Task) *Flow {
	f.Resets = append(f.Resets, ResetRule{From: []Ref{{Name: from.Name}}, To: refs(to)})
	return f
}

// ConfigureNonResettableTasks makes tasks keep their state through a reset.
func (f *Flow) ConfigureNonResettableTasks(tasks ...Task) *Flow {
	f.NonResettable = append(f.NonResettable, refs(tasks)...)
	return f
}

// ConfigureOutput sets the expression that gives a run's output.
func (f *Flow) ConfigureOutput(expression string) *Flow {
	f.Output = &Expression{Source: expression}
	return f
}

func refs(tasks []Task) []Ref { return convert(tasks, func(t *Task) Ref { return Ref{Name: t.Name} }) }

// Customer declares a task that a person does.
func (f *Flow) Customer(name string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindCustomer}, options)
}

// Sync declares a task that calls a service, such as "POST risk/scores".
func (f *Flow) Sync(name, call string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindSync, Call: splitCall(call)}, options)
}

// Worker declares a task that a worker pulls from a queue.
func (f *Flow) Worker(name string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindWorker}, options)
}

// Async declares a task that the chain doesn't wait for. A worker does it, unless it has [Publish].
func (f *Flow) Async(name string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindAsync}, options)
}

// AsyncCall declares an async task that calls a service, which may answer 202 and give its result later.
func (f *Flow) AsyncCall(name, call string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindAsync, Call: splitCall(call)}, options)
}

// Timer declares a task that is done a time after it opens. Zero is taken as a millisecond.
func (f *Flow) Timer(name string, after time.Duration, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindTimer, After: cmp.Or(after, time.Millisecond)}, options)
}

// TimerAt declares a task that is done at the time that an expression gives.
func (f *Flow) TimerAt(name, expression string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindTimer, At: &Expression{Source: expression}}, options)
}

// Signal declares a task that an event from outside completes.
func (f *Flow) Signal(name string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindSignal}, options)
}

// Subflow declares a task that runs another flow.
func (f *Flow) Subflow(name, flow string, options ...Option) Task {
	return f.declare(Task{Name: name, Kind: KindSubflow, Flow: flow}, options)
}

// declare returns a copy, which stands for the task in chains and rules.
func (f *Flow) declare(t Task, options []Option) Task {
	for _, set := range options {
		set(&t)
	}
	f.Tasks = append(f.Tasks, t)
	return t
}

// Option is an option of a task. Each means what it does in flow text.
type Option func(*Task)

// Title is what people see of a task.
func Title(title string) Option { return func(t *Task) { t.Title = title } }

// Queue is where workers find a task.
func Queue(name string) Option { return func(t *Task) { t.Queue = name } }

// Publish sends an async task to the broker, as a message with this subject.
func Publish(subject string) Option { return func(t *Task) { t.Publish = subject } }

// Role gives a customer task to the staff who have that role. [Compile] refuses an empty one.
func Role(name string) Option { return func(t *Task) { t.Role, t.emptyRole = name, name == "" } }

// Input is the expression that gives a task's input.
func Input(expression string) Option {
	return func(t *Task) { t.Input = &Expression{Source: expression} }
}

// Timeout limits a task from its opening, across all attempts.
func Timeout(d time.Duration) Option { return func(t *Task) { t.Timeout = d } }

// AttemptTimeout limits one HTTP call.
func AttemptTimeout(d time.Duration) Option { return func(t *Task) { t.AttemptTimeout = d } }

// Retries is how many attempts may follow the first.
func Retries(count int) Option { return func(t *Task) { t.Retries = &count } }

// Backoff is the pause before the first retry. Zero is taken as a millisecond.
func Backoff(d time.Duration) Option {
	return func(t *Task) { t.Backoff = cmp.Or(d, time.Millisecond) }
}

// Compensate names the task that undoes this one.
func Compensate(by Task) Option { return func(t *Task) { t.Compensate = &Ref{Name: by.Name} } }

// RerunOnResume runs a done task again when the customer comes back.
func RerunOnResume() Option { return func(t *Task) { t.Rerun = true } }

// Each does a task once for each item of the list that an expression gives.
func Each(expression string) Option {
	return func(t *Task) { t.Each = &Expression{Source: expression} }
}

// Limit is how many items of [Each] may be open at once.
func Limit(items int) Option { return func(t *Task) { t.Limit = items } }

// Until does a task again until an expression is true.
func Until(expression string) Option {
	return func(t *Task) { t.Until = &Expression{Source: expression} }
}

// Max is how many times a task with [Until] is done before it fails.
func Max(rounds int) Option { return func(t *Task) { t.Max = rounds } }

// Fields gives a customer task or a signal a form.
func Fields(fields ...Field) Option {
	return func(t *Task) { t.Form = &Form{Fields: slices.Clone(fields)} }
}

// Help is what a page says below a customer task's title.
func Help(text string) Option { return func(t *Task) { t.Help = text } }

// Progress is what the customer's page says while others are working on a task.
func Progress(text string) Option { return func(t *Task) { t.Progress = text } }

// Ask gives a customer task a form that only pages hold to: through the API, any answer goes.
func Ask(fields ...Field) Option {
	return func(t *Task) { t.Ask = &Form{Fields: slices.Clone(fields)} }
}

// NotBy keeps a task of staff from whoever did one of the others.
func NotBy(others ...Task) Option { return func(t *Task) { t.NotBy = refs(others) } }
