package flow

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MarshalJSON writes the flow's JSON form, which [ParseJSON] reads back to the same plan. It is canonical:
// comments, layout and the front end leave no trace in it. No meaning rests on the order of an object's keys.
func (f *Flow) MarshalJSON() ([]byte, error) {
	return json.Marshal(flowJSON{
		Name:          f.Name,
		Tasks:         convert(f.Tasks, taskToJSON),
		Chain:         chainToJSON(f.Chain),
		Checkpoints:   names(f.Checkpoints),
		Resets:        convert(f.Resets, func(r *ResetRule) resetJSON { return resetJSON{names(r.From), names(r.To)} }),
		NonResettable: names(f.NonResettable),
		Output:        f.Output.canonical(),
		Labels:        labelsToJSON(f.Labels),
		Page:          f.Page,
	}, json.Deterministic(true))
}

type flowJSON struct {
	Name          string             `json:"name"`
	Tasks         []taskJSON         `json:"tasks"`
	Chain         []stepJSON         `json:"chain"`
	Checkpoints   []string           `json:"checkpoints,omitzero"`
	Resets        []resetJSON        `json:"resets,omitzero"`
	NonResettable []string           `json:"nonResettable,omitzero"`
	Output        *string            `json:"output,omitzero"`
	Labels        map[string]*string `json:"labels,omitempty"`
	Page          *Page              `json:"page,omitzero"`
}

type resetJSON struct {
	From []string `json:"fromTask"`
	To   []string `json:"toTask"`
}

type taskJSON struct {
	Name           string       `json:"name"`
	Kind           Kind         `json:"kind"`
	Title          string       `json:"title,omitzero"`
	Queue          string       `json:"queue,omitzero"`
	Call           string       `json:"call,omitzero"`
	Publish        string       `json:"publish,omitzero"`
	Role           string       `json:"role,omitzero"`
	Form           *[]fieldJSON `json:"form,omitzero"`
	Input          *string      `json:"input,omitzero"`
	Timeout        string       `json:"timeout,omitzero"`
	AttemptTimeout string       `json:"attemptTimeout,omitzero"`
	Retries        *int         `json:"retries,omitzero"`
	Backoff        string       `json:"backoff,omitzero"`
	Compensate     string       `json:"compensate,omitzero"`
	OnResume       string       `json:"onResume,omitzero"`
	After          string       `json:"after,omitzero"`
	At             *string      `json:"at,omitzero"`
	Flow           string       `json:"flow,omitzero"`
	Each           *string      `json:"each,omitzero"`
	Limit          int          `json:"limit,omitzero"`
	Until          *string      `json:"until,omitzero"`
	Max            int          `json:"max,omitzero"`
	Help           string       `json:"help,omitzero"`
	Progress       string       `json:"progress,omitzero"`
	Ask            *[]fieldJSON `json:"ask,omitzero"`
	NotBy          []string     `json:"notBy,omitzero"`
}

type fieldJSON struct {
	Name     string           `json:"name,omitzero"`
	Type     FieldType        `json:"type"`
	Optional bool             `json:"optional,omitzero"`
	Choices  []jsontext.Value `json:"choices,omitzero"`
	Item     *fieldJSON       `json:"item,omitzero"`
	Fields   []fieldJSON      `json:"fields,omitzero"`
	Min      string           `json:"min,omitzero"`
	Max      string           `json:"max,omitzero"`
	Label    string           `json:"label,omitzero"`
	Help     string           `json:"help,omitzero"`
}

type stepJSON struct {
	Task      string       `json:"task,omitzero"`
	Chain     []stepJSON   `json:"chain,omitzero"`
	Parallel  [][]stepJSON `json:"parallel,omitzero"`
	Race      [][]stepJSON `json:"race,omitzero"`
	Meanwhile []stepJSON   `json:"meanwhile,omitzero"`
	ResetTo   string       `json:"resetTo,omitzero"`
	Note      *string      `json:"note,omitzero"`
	Branches  []branchJSON `json:"decisionBranch,omitzero"`
	On        *string      `json:"on,omitzero"`
	OnFailure []stepJSON   `json:"onFailure,omitzero"`
	OnTimeout []stepJSON   `json:"onTimeout,omitzero"`
	Skip      bool         `json:"skip,omitzero"`
	Finish    *string      `json:"finish,omitzero"`
	Abort     *string      `json:"abort,omitzero"`
	DependsOn []string     `json:"dependsOn,omitzero"`
}

type branchJSON struct {
	Label *string    `json:"label,omitzero"`
	Else  bool       `json:"else,omitzero"`
	Chain []stepJSON `json:"chain"`
}

func taskToJSON(t *Task) taskJSON {
	out := taskJSON{
		Name: t.Name, Kind: t.Kind, Title: t.Title, Queue: t.Queue, Publish: t.Publish, Role: t.Role,
		Input: t.Input.canonical(), Retries: t.Retries,
		Timeout: durationToJSON(t.Timeout), AttemptTimeout: durationToJSON(t.AttemptTimeout), Backoff: durationToJSON(t.Backoff),
		After: durationToJSON(t.After), At: t.At.canonical(), Flow: t.Flow,
		Each: t.Each.canonical(), Limit: t.Limit, Until: t.Until.canonical(), Max: t.Max,
		Form: formToJSON(t.Form), Ask: formToJSON(t.Ask), Help: t.Help, Progress: t.Progress, NotBy: names(t.NotBy),
	}
	if t.Call != nil {
		out.Call = t.Call.String()
	}
	if t.Compensate != nil {
		out.Compensate = t.Compensate.Name
	}
	if t.Rerun {
		out.OnResume = "rerun"
	}
	return out
}

func durationToJSON(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return FormatDuration(d)
}

// formToJSON tells no form from one without fields.
func formToJSON(f *Form) *[]fieldJSON {
	if f == nil {
		return nil
	}
	return new(convert(f.Fields, fieldToJSON))
}

func fieldToJSON(f *Field) fieldJSON {
	out := fieldJSON{
		Name: f.Name, Type: f.Type, Optional: f.Optional, Choices: f.choiceValues(), Fields: convert(f.Fields, fieldToJSON),
		Min: f.Min, Max: f.Max, Label: f.Label, Help: f.Help,
	}
	if f.Item != nil {
		out.Item = new(fieldToJSON(f.Item))
	}
	return out
}

func chainToJSON(c Chain) []stepJSON { return convert(c, stepToJSON) }

func laneToJSON(c *Chain) []stepJSON { return chainToJSON(*c) }

func stepToJSON(s *Step) stepJSON {
	out := stepJSON{On: s.On.canonical(), Note: s.Note.canonical(), DependsOn: names(s.DependsOn)}
	switch s.Kind {
	case StepTask:
		out.Task = s.Task
	case StepChain:
		out.Chain = chainToJSON(s.Chain)
	case StepParallel:
		out.Parallel = convert(s.Parallel, laneToJSON)
	case StepRace:
		out.Race = convert(s.Parallel, laneToJSON)
	case StepMeanwhile:
		out.Meanwhile = chainToJSON(s.Chain)
	case StepResetTo:
		out.ResetTo = s.Task
	case StepDecision:
		out.Branches = convert(s.Branches, branchToJSON)
	case StepOnFailure:
		out.OnFailure = chainToJSON(s.Chain)
	case StepOnTimeout:
		out.OnTimeout = chainToJSON(s.Chain)
	case StepSkip:
		out.Skip = true
	case StepFinish:
		out.Finish = &s.Text
	case StepAbort:
		out.Abort = &s.Text
	}
	return out
}

func branchToJSON(b *Branch) branchJSON {
	out := branchJSON{Else: b.Else, Chain: chainToJSON(b.Chain)}
	if !b.Else {
		out.Label = &b.Label
	}
	return out
}

func (e *Expression) canonical() *string {
	if e == nil {
		return nil
	}
	return new(strings.TrimSpace(e.Source))
}

func names(refs []Ref) []string { return convert(refs, func(r *Ref) string { return r.Name }) }

// convert maps a slice, and returns nil for an empty one.
func convert[From, To any](from []From, f func(*From) To) []To {
	if len(from) == 0 {
		return nil
	}
	to := make([]To, len(from))
	for i := range from {
		to[i] = f(&from[i])
	}
	return to
}
