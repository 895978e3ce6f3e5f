package migration

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/segno-flow/segno/internal/yamlfile"
	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/dataset"
	"github.com/segno-flow/segno/migration/amount"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/plan"
)

// Correction changes a rejected record for a retry. The source's file stays as it is, and the audit lists the change.
type Correction struct {
	// Record is SOURCE#NUMBER, or SOURCE:KEY if only one rejected record has that key.
	Record string `yaml:"record"`
	// Set gives fields new values. An entry of a table has a subscript from 1, as in POSTING[2].AMOUNT.
	Set map[string]string `yaml:"set"`
	// LeaveOut has the record counted as left out, by the rule "correction".
	LeaveOut bool   `yaml:"leaveOut"`
	Reason   string `yaml:"reason"`
}

// ReadCorrections reads a YAML file that has a list of them.
func ReadCorrections(path string) (corrections []Correction, err error) {
	err = yamlfile.Read(path, &corrections)
	return corrections, err
}

// corrector applies corrections to the records of a retry.
type corrector struct {
	*job
	round    *round
	records  []pack.Raw // sorted by identity
	byKey    map[string][]int
	recorded map[string]bool
	touched  map[int]bool
}

func recordedAs(c audit.Correction) string {
	return fmt.Sprintf("%q", []any{c.Given, c.Field, c.To, c.LeaveOut})
}

// correct returns the indexes of the records that it changed.
func (j *job) correct(r *round, records []pack.Raw, corrections []Correction) (map[int]bool, error) {
	c := &corrector{job: j, round: r, records: records, recorded: map[string]bool{}, touched: map[int]bool{}, byKey: map[string][]int{}}
	r.Corrected = make([]amount.Sum, len(j.plan.Totals))
	for _, earlier := range j.state.Rounds {
		for _, made := range earlier.Corrections {
			c.recorded[recordedAs(made)] = true
		}
	}
	one := pack.New(j.plan)
	for i := range records {
		one.Load(records[i : i+1])
		key := one.Records[0].Source.Name + ":" + string(one.Records[0].Key)
		c.byKey[key] = append(c.byKey[key], i)
	}
	var errs []error
	for i, correction := range corrections {
		if err := c.apply(correction); err != nil {
			errs = append(errs, fmt.Errorf("correction %d, of %s: %w", i+1, correction.Record, err))
		}
	}
	return c.touched, errors.Join(errs...)
}

func (c *corrector) apply(given Correction) error {
	if given.Reason == "" || len(given.Set) == 0 && !given.LeaveOut {
		return errors.New("it needs a reason, for the audit, and set or leaveOut")
	}
	var changes []audit.Correction
	for _, field := range slices.Sorted(maps.Keys(given.Set)) {
		changes = append(changes, audit.Correction{Given: given.Record, Field: field, To: given.Set[field]})
	}
	if given.LeaveOut {
		changes = append(changes, audit.Correction{Given: given.Record, LeaveOut: true})
	}
	index, err := c.find(given.Record)
	if err != nil && !slices.ContainsFunc(changes, func(change audit.Correction) bool { return !c.recorded[recordedAs(change)] }) {
		return nil // a file of corrections may be given again
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		changes[i].Reason, changes[i].At = given.Reason, time.Now().UTC()
		err = c.change(index, changes[i])
	}
	return err
}

func (c *corrector) find(name string) (int, error) {
	ref, err := parseReference(c.plan, name)
	if err != nil {
		return 0, err
	}
	matches := c.byKey[ref.source.Name+":"+string(ref.key)]
	index, found := slices.BinarySearchFunc(c.records, pack.Raw{Source: int32(ref.source.Index), Number: ref.number}, byIdentity)
	switch {
	case found:
		return index, nil
	case ref.number > 0 || len(matches) == 0:
		return 0, errors.New("no rejected package has that record, and one that is written can't be corrected")
	case len(matches) > 1:
		return 0, fmt.Errorf("%d records have that key: name one by its number, as in %s#%d", len(matches), ref.source.Name, c.records[matches[1]].Number)
	}
	return matches[0], nil
}

// change records nothing if the record is so already.
func (c *corrector) change(index int, change audit.Correction) error {
	raw := &c.records[index]
	s, before := c.plan.Sources[raw.Source], *raw
	change.Source, change.Record, raw.Data = s.Name, raw.Number, slices.Clone(raw.Data)
	if change.LeaveOut {
		raw.Mark |= pack.Dropped
	} else {
		v, err := valueAt(s, raw.Data, change.Field)
		if err != nil {
			return err
		}
		old, invalid := v.AppendText(nil)
		if change.From = string(old); invalid != nil {
			change.From = fmt.Sprintf("X'%X'", v.Bytes())
		}
		if err := v.Overwrite(change.To); err != nil {
			return err
		}
	}
	if raw.Mark == before.Mark && slices.Equal(raw.Data, before.Data) {
		return nil
	}
	for _, total := range s.Totals {
		c.round.Corrected[total.Index] = c.round.Corrected[total.Index].Plus(amountIn(total, raw.Data)).Minus(amountIn(total, before.Data))
	}
	c.round.Corrections, c.touched[index] = append(c.round.Corrections, change), true
	return nil
}

// loaded has the fields of a record as far as they can be found.
func loaded(s *plan.Source, data []byte) *mainframe.Record {
	fields := s.Layout.NewRecord()
	_ = fields.Load(dataset.Record{Data: data})
	return fields
}

func amountIn(total *plan.Total, data []byte) (sum amount.Sum) {
	total.Add(&sum, loaded(total.Source, data))
	return sum
}

var subscript = regexp.MustCompile(`\[(\d+)\]`)

func valueAt(s *plan.Source, data []byte, path string) (v mainframe.Value, err error) {
	var indexes []int
	for _, found := range subscript.FindAllStringSubmatch(path, -1) {
		n, _ := strconv.Atoi(found[1])
		indexes = append(indexes, n-1)
	}
	field, err := s.Field(subscript.ReplaceAllString(path, ""))
	tables := 0
	for f := field; f != nil; f = f.Parent {
		if f.Item.Occurs != nil {
			tables++
		}
	}
	if err == nil && tables != len(indexes) {
		err = fmt.Errorf("%s needs %d subscripts, which count from 1, as in NAME[1]", path, tables)
	}
	if err != nil {
		return v, err
	}
	return loaded(s, data).Get(field, indexes...), nil
}
