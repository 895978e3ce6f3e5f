package migration

import (
	"bytes"
	"context"
	"encoding/gob"

	"github.com/segno-flow/segno/migration/amount"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/rules"
	"github.com/segno-flow/segno/migration/workdb"
)

// outcome is what became of a part in one attempt.
type outcome struct {
	Receipt []byte
	// Fates has one for each record, in the order of the packages, as an index of the receipt's.
	Fates  []uint16
	IDs    []rules.ID
	Errors []workdb.Error
}

// receipt is a part's share of the audit.
type receipt struct {
	Attempt int64
	Rules   string
	Fates   []audit.Fate
	Counts  []count
	Rows    map[string]int64
}

// count is the records of a source that met one fate, and their control totals.
type count struct {
	Source, Fate int
	Records      int64
	Totals       []amount.Sum
}

// rejection is the detail of an error: a package as people see it, and what a retry must know of each record.
type rejection struct {
	audit.Package
	Marks []pack.Mark `json:"marks"`
}

func (o *outcome) encode() []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(o) // it has only plain types
	return data.Bytes()
}

func (j *job) fetchOutcome(ctx context.Context, r round, part int, attempt int64) (*outcome, error) {
	data, err := j.db.Get(ctx, r.key(kindOutcome, part, attempt))
	if err != nil {
		return nil, err
	}
	o := &outcome{}
	return o, gob.NewDecoder(bytes.NewReader(data)).Decode(o)
}

// tally counts records by source and fate. A settled record was counted in an earlier round.
type tally struct {
	all   []count
	fates int
}

func newTally(p *plan.Plan, r *rules.Rules) *tally {
	t := &tally{fates: len(r.Fates)}
	for _, s := range p.Sources {
		for fate := range r.Fates {
			t.all = append(t.all, count{Source: s.Index, Fate: fate, Totals: make([]amount.Sum, len(s.Totals))})
		}
	}
	return t
}

func (t *tally) add(r *pack.Record, fate int) {
	if c := &t.all[r.Source.Index*t.fates+fate]; r.Mark&pack.Settled == 0 {
		c.Records++
		for i, total := range r.Source.Totals {
			total.Add(&c.Totals[i], r.Fields)
		}
	}
}

func (t *tally) remove(r *pack.Record, fate int) {
	if c := &t.all[r.Source.Index*t.fates+fate]; r.Mark&pack.Settled == 0 {
		c.Records--
		for i, total := range r.Source.Totals {
			var own amount.Sum
			total.Add(&own, r.Fields)
			c.Totals[i] = c.Totals[i].Minus(own)
		}
	}
}

func (t *tally) counts() (counts []count) {
	for _, c := range t.all {
		if c.Records > 0 {
			counts = append(counts, c)
		}
	}
	return counts
}
