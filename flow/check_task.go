package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

var (
	taskName = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)

	variables = []string{"input", "errors", "item", "undoes"}
	keywords  = slices.Concat(stepWords, configurations, []string{"flow", "else", "true", "false", "null", "nil"})
)

func (c *checker) checkTasks() {
	tasks := c.flow.Tasks
	for i := range tasks {
		t := &tasks[i]
		if first := c.tasks[t.Name]; first != nil {
			c.add(t.Pos, "give each task a name of its own", "%s is declared twice%s", brief(t.Name), also(first.Pos))
			continue
		}
		c.tasks[t.Name] = t
		c.checkTaskName(t)
		c.checkKind(t)
		c.checkOptions(t)
		c.checkRepetition(t)
	}
	for i := range tasks {
		c.checkPeople(&tasks[i])
		if t := &tasks[i]; t.Compensate != nil && c.known(*t.Compensate) {
			c.checkCompensation(t, c.tasks[t.Compensate.Name])
		}
	}
}

// also points to the first of two places.
func also(first Pos) string {
	if first.Line == 0 {
		return ""
	}
	return fmt.Sprintf(", here and on line %d", first.Line)
}

func (c *checker) checkTaskName(t *Task) {
	switch {
	case slices.Contains(variables, t.Name):
		c.add(t.Pos, "choose another name", "a task can't be named %s, which means something else in expressions", t.Name)
	case slices.Contains(keywords, t.Name) || isKind(t.Name):
		c.add(t.Pos, "choose another name", "a task can't be named %s, which is a keyword", t.Name)
	case !taskName.MatchString(t.Name):
		c.add(t.Pos, "start with a letter and go on with letters, digits and _, so that expressions can read it", "%q can't be the name of a task", brief(t.Name))
	default:
		c.checkText(t.Pos, "this task's name", t.Name, maxName)
	}
}

func (c *checker) checkKind(t *Task) {
	if !isKind(string(t.Kind)) {
		c.add(t.Pos, "the kinds are "+enumerate(kinds, "and"), "%s has the unknown kind %q", t.Name, brief(string(t.Kind)))
		return
	}
	only := func(option string, given bool, kinds ...string) {
		if given && !slices.Contains(kinds, string(t.Kind)) {
			c.add(t.place(option), fmt.Sprintf("%s is for %s tasks", option, enumerate(kinds, "and")), "the %s task %s can't have %s", t.Kind, t.Name, option)
		}
	}
	only("queue", t.Queue != "", "worker", "async")
	only("form", t.Form != nil, "customer", "signal")
	only("role", t.Role != "", "customer")
	only("attemptTimeout", t.AttemptTimeout != 0, "sync", "async")
	only("retries", t.Retries != nil, "sync", "worker", "async")
	only("backoff", t.Backoff != 0, "sync", "worker", "async")
	only("call", t.Call != nil, "sync", "async")
	only("publish", t.Publish != "", "async")
	only("input", t.Input != nil, "customer", "sync", "worker", "async", "subflow")
	only("onResume", t.Rerun, "customer", "sync", "worker", "async", "subflow")
	only("timeout", t.Timeout != 0, "customer", "sync", "worker", "async", "signal", "subflow")
	only("compensate", t.Compensate != nil, "customer", "sync", "worker", "async", "signal", "subflow")
	only("after", t.After != 0, "timer")
	only("at", t.At != nil, "timer")
	only("flow", t.Flow != "", "subflow")
	if t.Kind == KindTimer && (t.After == 0) == (t.At == nil) {
		c.add(t.Pos, "write it like after = 3d, or at = `order.dueDate`", "the timer %s needs either after or at", t.Name)
	}
	if t.Kind == KindAsync {
		c.checkWay(t)
	}
	if t.Kind == KindSync && t.Call == nil {
		c.add(t.Pos, `add call = "POST service/path"`, "the sync task %s doesn't say what to call", t.Name)
	}
}

func (c *checker) checkOptions(t *Task) {
	c.checkText(t.place("title"), "a title", t.Title, maxText)
	c.checkFreeName(t.place("role"), "a role", t.Role)
	if t.emptyRole && t.Role == "" {
		c.add(t.Pos, "give it a name, or leave the option out if the customer does the task", "the role of %s is empty", t.Name)
	}
	c.checkFreeName(t.place("queue"), "a queue's name", t.Queue)
	if strings.HasPrefix(t.Queue, "@") {
		c.add(t.place("queue"), "those are the server's own", "the queue of %s can't start with @", t.Name)
	}
	if t.Call != nil {
		c.checkText(t.place("call"), "a call", t.Call.String(), maxText)
		if fault, hint := t.Call.fault(); fault != "" {
			c.add(t.place("call"), hint, "the call of %s %s", t.Name, fault)
		}
	}
	if t.Publish != "" {
		c.checkSubject(t)
	}
	if t.Retries != nil && (*t.Retries < 0 || *t.Retries > maxRetries) {
		c.add(t.place("retries"), "it counts the attempts after the first, so 0 means one attempt", "the retries of %s must be between 0 and %d", t.Name, maxRetries)
	}
	c.checkDuration(t, "timeout", t.Timeout)
	c.checkDuration(t, "attemptTimeout", t.AttemptTimeout)
	c.checkDuration(t, "backoff", t.Backoff)
	c.checkDuration(t, "after", t.After)
	if t.Flow != "" {
		c.checkFlowName(t.place("flow"), "a flow's name", t.Flow)
	}
	if t.Form != nil {
		c.checkForm(t, t.Form)
	}
}

// checkPeople judges the options that concern people and their pages.
func (c *checker) checkPeople(t *Task) {
	c.checkText(t.place("help"), "a help text", t.Help, maxText)
	c.checkText(t.place("progress"), "a progress text", t.Progress, maxText)
	refuse := func(given bool, option, hint string) {
		if given {
			c.add(t.place(option), hint, "%s can't have %s", t.Name, option)
		}
	}
	refuse(t.Help != "" && t.Kind != KindCustomer, "help", "help is for customer tasks; progress is what the customer reads meanwhile")
	refuse(t.Progress != "" && t.IsCustomers(), "progress", "progress is for what others do while the customer waits")
	refuse(t.Ask != nil && (t.Kind != KindCustomer || t.Form != nil), "ask", "ask is for a customer task that has no form")
	refuse(len(t.NotBy) > 0 && t.Role == "", "notBy", "notBy is for the tasks of staff, which have a role")
	if t.Ask != nil {
		c.checkForm(t, t.Ask)
	}
	for _, other := range t.NotBy {
		switch {
		case !c.known(other):
		case other.Name == t.Name:
			c.add(other.Pos, "name another task", "the notBy of %s names that task itself", t.Name)
		case c.tasks[other.Name].Kind != KindCustomer:
			c.add(other.Pos, "name a task that a person does", "no person does %s, which is a %s task", other.Name, c.tasks[other.Name].Kind)
		}
	}
}

func (c *checker) checkRepetition(t *Task) {
	bound := func(option string, count, highest int, of string, repeats *Expression) {
		if count != 0 && repeats == nil {
			c.add(t.place(option), "add "+of+" = `expression`, or remove "+option, "%s has %s, which is for a task with %s", t.Name, option, of)
		} else if count < 0 || count > highest {
			c.add(t.place(option), "leave the option out for its default", "the %s of %s must be between 1 and %d", option, t.Name, highest)
		}
	}
	bound("limit", t.Limit, MaxItems, "each", t.Each)
	bound("max", t.Max, MaxRounds, "until", t.Until)
	if t.Until != nil && t.Compensate != nil {
		c.add(t.place("until"), "only the last round would be undone: repeat a subflow, and put the task with compensate in its flow",
			"%s can't have both until and compensate", t.Name)
	}
	if t.Each == nil {
		return
	}
	if c.lists++; c.lists == maxLists+1 {
		c.misshapen(t.place("each"), "split the flow", "the flow has more than the limit of %d tasks with each", maxLists)
	}
}

// checkFreeName is for the names that users choose freely, and that show in lists and logs.
func (c *checker) checkFreeName(at Pos, what, label string) {
	if c.checkText(at, what, label, maxName); strings.ContainsFunc(label, unicode.IsControl) {
		c.add(at, "remove its tabs and line breaks", "%s can't hold control characters", what)
	}
}

func (c *checker) checkDuration(t *Task, option string, d time.Duration) {
	if d != 0 && (d < time.Millisecond || d > maxDuration) {
		c.add(t.place(option), "leave the option out for its default", "the %s of %s must be between 1ms and %s", option, t.Name, FormatDuration(maxDuration))
	}
}

func (c *checker) checkCompensation(t, compensator *Task) {
	if t == compensator {
		c.add(t.Compensate.Pos, "declare another task that undoes it", "%s can't compensate itself", t.Name)
		return
	}
	if t.Rerun {
		c.add(t.place("onResume"), "each run would take effect, and only the last be undone: remove one of the two",
			"%s can't have both onResume = rerun and compensate", t.Name)
	}
	if c.compensators[compensator.Name] != "" {
		return
	}
	c.compensators[compensator.Name] = t.Name
	if compensator.Compensate != nil {
		c.add(compensator.place("compensate"), "remove it", "%s compensates %s, so it can't have compensate itself", compensator.Name, t.Name)
	}
	if compensator.Kind == KindTimer || compensator.Kind == KindSignal {
		c.add(compensator.Pos, "name a task that does something", "%s compensates %s, so it can't be a %s", compensator.Name, t.Name, compensator.Kind)
	}
	if compensator.Each != nil || compensator.Until != nil {
		c.add(compensator.Pos, "it runs once for each item that it undoes; to repeat more, make it a subflow",
			"%s compensates %s, so it can't have each or until", compensator.Name, t.Name)
	}
	if compensator.Rerun {
		c.add(compensator.place("onResume"), "remove it", "%s compensates %s, so it can't have onResume = rerun", compensator.Name, t.Name)
	}
}
