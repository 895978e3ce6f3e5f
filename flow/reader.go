package flow

import (
	"maps"
	"slices"
	"time"

	"github.com/segno-flow/segno/internal/spelling"
	"github.com/segno-flow/segno/internal/textfile"
)

// reader gives terms their meaning. Flow text and JSON share it.
type reader struct {
	report
	incomplete bool // a part could not be read: of a JSON form, or of the statement at hand
}

func newReader(file string, source []byte) (*reader, error) {
	r := &reader{report: report{flow: &Flow{File: file}}}
	if len(source) > MaxSource {
		r.add(Pos{}, "split the flow", "the flow is larger than the limit of %d MiB", MaxSource>>20)
		return nil, r.err()
	}
	r.flow.Source = textfile.Decode(source)
	return r, nil
}

// result returns the flow, or else its problems, with those that Compile would find next.
func (r *reader) result() (*Flow, error) {
	if len(r.problems) == 0 {
		return r.flow, nil
	}
	if !r.incomplete {
		check(&r.report)
	}
	return nil, r.err()
}

// lose reports a problem that leaves a hole in the flow.
func (r *reader) lose(at Pos, hint, format string, args ...any) {
	r.add(at, hint, format, args...)
	r.incomplete = true
}

// options says what to do with the value of each key.
type options map[string]func(*term)

// apply hands each argument to its option. Those without a key go to the option "".
func (r *reader) apply(args []argument, owner string, known options) {
	var seen []string
	for i := range args {
		arg := &args[i]
		key := arg.key.text
		set := known[key]
		switch {
		case r.full():
			return
		case !arg.keyed() && set == nil:
			r.lose(arg.value.pos, "write it as name = value", "this option of %s has no name", owner)
			continue
		case !arg.keyed():
		case slices.Contains(seen, key):
			r.add(arg.key.pos, "remove one", "%s has %s twice", owner, key)
			continue
		case set == nil || key == "":
			if set = r.unknownOption(arg.key, owner, known); set == nil {
				continue
			}
		default:
			seen = append(seen, key)
		}
		set(&arg.value)
	}
}

// unknownOption returns the option that was probably meant, so that one slip makes one problem.
func (r *reader) unknownOption(key token, owner string, known options) func(*term) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(name string) bool { return name == "" })
	hint, meant := "it takes "+enumerate(names, "and"), spelling.Closest(key.text, slices.Values(names))
	if meant != "" {
		hint = "did you mean " + meant + "?"
	} else if len(names) == 0 {
		hint = "it takes none"
	}
	r.add(key.pos, hint, "%s has no option %s", owner, key)
	if meant == "" {
		return nil
	}
	return known[meant]
}

func (r *reader) mismatch(t *term, want, hint string) {
	found := t.String()
	switch {
	case t.shape == list:
		found = "a list"
	case t.shape == object:
		found = "an object"
	case t.called || len(t.methods) > 0:
		found += "(...)"
	case t.optional:
		found += "?"
	}
	r.lose(t.pos, hint, "expected %s, but found %s", want, found)
}

// text reads quoted text. Flow text may leave the quotes off a single word.
func (r *reader) text(t *term) string {
	if t.plain() && (t.shape == quoted || t.shape == word && !r.flow.fromJSON) {
		return t.text
	}
	r.mismatch(t, "text in double quotes", "")
	return ""
}

func (r *reader) textInto(target *string) func(*term) {
	return func(t *term) { *target = r.text(t) }
}

func (r *reader) boolean(t *term) bool {
	if t.shape != word || t.text != "true" && t.text != "false" {
		r.mismatch(t, "true or false", "")
	}
	return t.text == "true"
}

// elements reads a list. One value alone stands for a list of it.
func (r *reader) elements(t *term) []*term {
	if t.shape != list || !t.plain() {
		return []*term{t}
	}
	return r.values(t.items)
}

func (r *reader) values(args []argument) []*term {
	values := make([]*term, len(args))
	for i := range args {
		if values[i] = &args[i].value; args[i].keyed() {
			r.lose(args[i].key.pos, "separate the items with commas", "an item of a list has no name")
		}
	}
	return values
}

func (r *reader) ref(t *term) Ref {
	if !t.plain() || t.shape != word && t.shape != quoted {
		r.mismatch(t, "the name of a task", "")
	}
	return Ref{Name: t.text, Pos: t.pos}
}

func (r *reader) refsInto(target *[]Ref) func(*term) {
	return func(t *term) {
		for _, element := range r.elements(t) {
			*target = append(*target, r.ref(element))
		}
	}
}

func (r *reader) expressionInto(target **Expression) func(*term) {
	return func(t *term) {
		switch {
		case r.flow.fromJSON && t.shape != quoted:
			r.mismatch(t, "an expression in a string", "")
		case !r.flow.fromJSON && (t.shape != backticked || !t.plain()):
			r.mismatch(t, "an expression", "put it between backticks, `like.this`")
		default:
			*target = &Expression{Source: t.text, Pos: Pos{t.pos.Line, t.pos.Column + 1}}
		}
	}
}

// durationInto takes zero as least, since a zero in the model stands for the default.
func (r *reader) durationInto(target *time.Duration, least time.Duration) func(*term) {
	return func(t *term) {
		d, ok := parseDuration(t.text)
		switch {
		case !ok || !t.plain() || t.shape == backticked:
			r.add(t.pos, "write it like 500ms, 30s, 1h30m or 14d, up to "+FormatDuration(maxDuration), "%s is not a duration", t.token)
		case max(d, least) == 0:
			r.add(t.pos, "leave the option out, or give it a length", "a time limit of zero can never be met")
		default:
			*target = max(d, least)
		}
	}
}
