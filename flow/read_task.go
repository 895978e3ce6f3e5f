package flow

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

var kinds = []string{
	string(KindCustomer), string(KindSync), string(KindWorker), string(KindAsync), string(KindTimer), string(KindSignal), string(KindSubflow),
}

func isKind(name string) bool { return slices.Contains(kinds, name) }

// kind returns false for a kind whose options can't be judged.
func (r *reader) kind(t token) (Kind, bool) {
	if isKind(t.text) {
		return Kind(t.text), true
	}
	r.lose(t.pos, r.suggest(t.text, slices.Values(kinds), "the kinds are "+enumerate(kinds, "and")), "%s is not a kind of task", t)
	return "", false
}

func (r *reader) task(name token, kind Kind, args []argument) {
	task := Task{Name: name.text, Kind: kind, Pos: name.pos}
	if len(args) > 0 {
		r.apply(args, brief(task.Name), r.taskOptions(&task))
		task.places = make(map[string]Pos, len(args))
		for i := range args {
			task.places[args[i].key.text] = args[i].key.pos
		}
	}
	r.flow.Tasks = append(r.flow.Tasks, task)
}

func (r *reader) taskOptions(task *Task) options {
	return options{
		"title":          r.textInto(&task.Title),
		"help":           r.textInto(&task.Help),
		"progress":       r.textInto(&task.Progress),
		"notBy":          r.refsInto(&task.NotBy),
		"queue":          r.nameInto(&task.Queue),
		"publish":        r.nameInto(&task.Publish),
		"role":           r.nameInto(&task.Role),
		"input":          r.dispensable(r.expressionInto(&task.Input)),
		"timeout":        r.durationInto(&task.Timeout, 0),
		"attemptTimeout": r.durationInto(&task.AttemptTimeout, 0),
		"backoff":        r.durationInto(&task.Backoff, time.Millisecond),
		"after":          r.durationInto(&task.After, time.Millisecond),
		"at":             r.expressionInto(&task.At),
		"flow":           r.nameInto(&task.Flow),
		"each":           r.expressionInto(&task.Each),
		"limit":          r.countInto(&task.Limit, "limit"),
		"until":          r.expressionInto(&task.Until),
		"max":            r.countInto(&task.Max, "max"),
		"call":           func(t *term) { task.Call = splitCall(r.text(t)) },
		"form":           func(t *term) { task.Form = &Form{Fields: r.fields(t)} },
		"ask":            func(t *term) { task.Ask = &Form{Fields: r.fields(t)} },
		"compensate":     func(t *term) { task.Compensate = new(r.ref(t)) },
		"retries": func(t *term) {
			if count, err := strconv.Atoi(t.text); err == nil && t.shape == word && t.plain() {
				task.Retries = &count
			} else {
				r.add(t.pos, "write it like retries = 5", "retries must be a whole number, not %s", t.token)
			}
		},
		"onResume": func(t *term) {
			if task.Rerun = t.text == "rerun"; !task.Rerun && t.text != "keep" || !t.plain() {
				r.add(t.pos, "write rerun to run the task again, or keep, which is the default", "onResume can't be %s", t.token)
			}
		},
	}
}

// countInto refuses zero, which the model would take for the default.
func (r *reader) countInto(target *int, option string) func(*term) {
	return func(t *term) {
		if count, err := strconv.Atoi(t.text); err == nil && count > 0 && t.shape == word && t.plain() {
			*target = count
		} else {
			r.add(t.pos, "write it like "+option+" = 10", "%s must be a whole number above 0, not %s", option, t.token)
		}
	}
}

// dispensable is for an option without which the rest of the flow can still be judged.
func (r *reader) dispensable(read func(*term)) func(*term) {
	return func(t *term) {
		was := r.incomplete
		read(t)
		r.incomplete = was
	}
}

// nameInto refuses empty text, which the model would take for the default: an empty role would let anyone in.
func (r *reader) nameInto(target *string) func(*term) {
	return func(t *term) {
		if *target = r.text(t); t.shape == quoted && t.text == "" {
			r.add(t.pos, "give it a name, or leave the option out", "this name is empty")
		} else if strings.TrimSpace(*target) != *target && !r.flow.fromJSON { // a stored flow may have one, and must still be read
			r.add(t.pos, "remove it", "this name begins or ends with a space")
		}
	}
}

func (r *reader) resetRule(at Pos, owner string, args []argument) {
	var rule ResetRule
	from, to := r.refsInto(&rule.From), r.refsInto(&rule.To)
	unnamed := []func(*term){from, to}
	r.apply(args, owner, options{"fromTask": from, "toTask": to, "": func(t *term) {
		if len(unnamed) == 0 {
			r.lose(t.pos, "put several tasks in a list, like [a, b]", "%s takes only fromTask and toTask", owner)
			return
		}
		unnamed[0](t)
		unnamed = unnamed[1:]
	}})
	if len(rule.From) == 0 || len(rule.To) == 0 {
		r.add(at, "fromTask is the task that is open, and toTask the one to go back to", "%s needs fromTask and toTask", owner)
		return
	}
	r.flow.Resets = append(r.flow.Resets, rule)
}
