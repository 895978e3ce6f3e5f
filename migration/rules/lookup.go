package rules

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strings"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/mainframe/dataset"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/plan"
)

// lookup is a code table, or the records of a reference file by their encoded keys.
type lookup struct {
	*plan.Lookup
	index   int
	codes   map[string]formula.Value
	numbers map[string]formula.Value // the codes that are digits, without leading zeros
	// doubtful has the numbers that several codes with different values stand for, as 7 and 007 do.
	doubtful map[string]bool
	node     *node
	records  map[string]dataset.Record
}

func (r *Rules) newLookup(l *plan.Lookup) *lookup {
	if l.Source != nil {
		return &lookup{Lookup: l, index: len(r.lookups), node: r.newNode(l.Source, l.Source.Layout.Root())}
	}
	table := &lookup{Lookup: l, index: len(r.lookups), codes: map[string]formula.Value{}, numbers: map[string]formula.Value{}, doubtful: map[string]bool{}}
	written := map[string]string{}
	for _, c := range l.Codes {
		var value formula.Value
		var text string
		switch literal := string(c.Value); {
		case literal == "null":
		case literal == "true" || literal == "false":
			value = formula.Bool(literal == "true")
		case json.Unmarshal(c.Value, &text) == nil:
			value = formula.Text(text)
		default:
			value, _ = formula.Number(literal) // it is JSON
		}
		table.codes[c.Code] = value
		if code, err := formula.Number(c.Code); err == nil {
			digits, _ := code.Number()
			if earlier, repeated := written[digits]; repeated && earlier != string(c.Value) {
				table.doubtful[digits] = true
			}
			table.numbers[digits], written[digits] = value, string(c.Value)
		}
	}
	maps.DeleteFunc(table.numbers, func(digits string, _ formula.Value) bool { return table.doubtful[digits] })
	return table
}

func (l *lookup) shape() formula.Shape {
	if l.node == nil {
		return formula.TableShape{}
	}
	return formula.TableShape{Entry: l.node}
}

// ReadLookups reads the reference files into memory, and returns how many records each lookup has. An invalid record
// or a repeated key is an error, since it could make any package wrong.
func (r *Rules) ReadLookups() (counts []int64, err error) {
	for _, l := range r.lookups {
		if l.Source != nil {
			if err := l.read(); err != nil {
				return nil, fmt.Errorf("the lookup %s: %w", l.Name, plan.Reworded(err))
			}
		}
		counts = append(counts, int64(len(l.records)))
	}
	return counts, nil
}

func (l *lookup) read() error {
	reader, err := l.Source.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	l.records = map[string]dataset.Record{}
	for fields := l.Source.Layout.NewRecord(); ; {
		raw, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return l.Source.CheckFilled(len(l.records))
		} else if err != nil {
			return err
		}
		raw.Data = bytes.Clone(raw.Data)
		if err := fields.Load(raw); err != nil {
			return err
		}
		key, err := l.Source.Key.Append(nil, fields, 0)
		if earlier, repeated := l.records[string(key)]; err != nil {
			return err
		} else if repeated {
			return fmt.Errorf("%s: records %d and %d have the same key, %q", raw.File, earlier.Number, raw.Number, l.Source.Key.Format(key))
		}
		l.records[string(key)] = raw
	}
}

// table is a lookup as one session sees it.
type table struct {
	*lookup
	session *Session
	loaded  map[string]*record
}

const mostLoaded = 10_000

// Field implements [formula.Record].
func (t *table) Field(name string) (formula.Value, error) { return t.Entry(formula.Text(name)) }

// Has implements [formula.Table].
func (t *table) Has(key formula.Value) bool {
	_, found := t.find(key)
	return found || t.isDoubtful(key)
}

func (t *table) isDoubtful(key formula.Value) bool {
	digits, isNumber := key.Number()
	return isNumber && t.doubtful[digits]
}

// Entry implements [formula.Table]. A blank key gives null. An unknown one is an error, not a value that goes missing.
func (t *table) Entry(key formula.Value) (formula.Value, error) {
	v, found := t.find(key)
	if text, isText := key.Text(); found || key.IsNull() || isText && text == "" {
		return v, nil
	}
	if t.isDoubtful(key) {
		return v, fmt.Errorf("%s has several codes for %s: remove one, or look up a text, such as digits(FIELD)", t.Name, key)
	}
	return v, fmt.Errorf("%s has no entry for %s", t.Name, key)
}

func (t *table) find(key formula.Value) (v formula.Value, found bool) {
	if t.Source != nil {
		return t.findRecord(key)
	}
	if text, ok := key.Text(); ok {
		v, found = t.codes[text]
	} else if digits, ok := key.Number(); ok {
		v, found = t.numbers[digits]
	}
	return v, found
}

// findRecord takes a list for a key of several fields.
func (t *table) findRecord(key formula.Value) (formula.Value, bool) {
	var parts []string
	for part := range key.Items() {
		text, ok := part.Text()
		if !ok {
			text, _ = padded(part, part.Width())
		}
		parts = append(parts, strings.TrimRight(text, " "))
	}
	encoded, err := t.Source.Key.Encode(parts...)
	raw, found := t.records[string(encoded)]
	if err != nil || !found {
		return formula.Value{}, false
	}
	r := t.loaded[string(encoded)]
	if r == nil {
		r = &record{Record: &pack.Record{Raw: pack.Raw{Number: raw.Number}, Position: -1, Source: t.Source, Fields: t.Source.Layout.NewRecord()}}
		_ = r.Fields.Load(raw) // as it did when it was read
		r.group = group{t.session, t.node, r.Fields.Root(), r}
		t.loaded[string(encoded)] = r
	}
	return formula.Of(r), true
}
