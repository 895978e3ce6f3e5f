// Package pack is the packager: it assembles the records of one group, follows their links, and puts them in order.
package pack

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/dataset"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/plan"
)

// Package holds one group at a time, and reuses its memory for the next. It is not safe for concurrent use.
type Package struct {
	// Records are in the order of their sources, and then of their files.
	Records []*Record

	plan    *plan.Plan
	sources []shelf
	keys    []byte
}

// shelf has the records of one source.
type shelf struct {
	all   []*Record // of which only the first are in use
	used  int
	keyed []*Record // sorted by key
}

// Record is a record in its package.
type Record struct {
	Raw
	// Position is the record's index in its package.
	Position int
	Source   *plan.Source
	Fields   *mainframe.Record
	// Key is encoded, and empty if it is blank or invalid.
	Key []byte
	// Links and Backs are indexed as those of the source.
	Links, Backs [][]*Record
	// LeftOut hides the record from the next Resolve.
	LeftOut bool

	invalid error
	visited bool
}

// New returns an empty package.
func New(p *plan.Plan) *Package { return &Package{plan: p, sources: make([]shelf, len(p.Sources))} }

// Load takes the records of a group, whose bytes it shares. Resolve must follow.
func (p *Package) Load(records []Raw) {
	p.Records, p.keys = p.Records[:0], p.keys[:0]
	for i := range p.sources {
		p.sources[i].used, p.sources[i].keyed = 0, p.sources[i].keyed[:0]
	}
	for i, raw := range records {
		s := &p.sources[raw.Source]
		if s.used == len(s.all) {
			source := p.plan.Sources[raw.Source]
			s.all = append(s.all, &Record{
				Source: source, Fields: source.Layout.NewRecord(),
				Links: make([][]*Record, len(source.Links)), Backs: make([][]*Record, len(source.Backs)),
			})
		}
		r := s.all[s.used]
		s.used++
		r.Raw, r.Position, r.Key, r.LeftOut, r.visited = raw, i, nil, raw.Mark&Dropped != 0, false
		r.invalid = r.Fields.Load(dataset.Record{Number: raw.Number, Data: raw.Data})
		if r.Source.Key != nil {
			key, err := p.key(r.Source.Key, r, 0)
			if r.Key, r.invalid = key, cmp.Or(r.invalid, err); len(key) > 0 {
				s.keyed = append(s.keyed, r)
			}
		}
		p.Records = append(p.Records, r)
	}
	for _, s := range p.sources {
		slices.SortStableFunc(s.keyed, func(a, b *Record) int { return bytes.Compare(a.Key, b.Key) })
	}
}

func (p *Package) key(k *plan.Key, r *Record, entry int) (_ []byte, err error) {
	start := len(p.keys)
	p.keys, err = k.Append(p.keys, r.Fields, entry)
	return p.keys[start:len(p.keys):len(p.keys)], err
}

// Resolve follows the links among the records that are not left out, and returns what is wrong with those.
func (p *Package) Resolve() (faults []audit.Fault) {
	for _, r := range p.Records {
		for i := range r.Links {
			r.Links[i] = r.Links[i][:0]
		}
		for i := range r.Backs {
			r.Backs[i] = r.Backs[i][:0]
		}
	}
	for _, r := range p.Records {
		if r.LeftOut {
			continue
		}
		if r.invalid != nil {
			faults = append(faults, r.Invalid(r.invalid))
		}
		if len(r.Key) > 0 && len(p.sources[r.Source.Index].keyed) > 1 {
			if first, _ := p.find(r.Source, r.Key); first != r {
				faults = append(faults, r.Fault(audit.Packager, "duplicate key of "+r.Source.Name,
					fmt.Sprintf("the key %s is also that of record %d", r.KeyText(), first.Number)))
			}
		}
		for i := range r.Links {
			faults = p.follow(faults, r, i)
		}
	}
	return faults
}

func (p *Package) follow(faults []audit.Fault, r *Record, way int) []audit.Fault {
	link := r.Source.Links[way]
	for entry := range link.Key.Count(r.Fields) {
		key, err := p.key(link.Key, r, entry)
		if err != nil {
			faults = append(faults, r.Invalid(err))
		}
		if len(key) == 0 {
			continue
		}
		switch linked, exists := p.find(link.To, key); {
		case linked != nil && !slices.Contains(r.Links[way], linked):
			back := slices.Index(link.To.Backs, link)
			r.Links[way], linked.Backs[back] = append(r.Links[way], linked), append(linked.Backs[back], r)
		case !exists && !link.Optional:
			faults = append(faults, r.Fault(audit.Packager, "orphan: "+link.String(),
				fmt.Sprintf("no %s has the key %s", link.To.Name, link.Key.Format(key))))
		}
	}
	return faults
}

// find returns the first record with a key that is not left out, and whether any has the key.
func (p *Package) find(s *plan.Source, key []byte) (_ *Record, exists bool) {
	keyed := p.sources[s.Index].keyed
	i, exists := slices.BinarySearchFunc(keyed, key, func(r *Record, key []byte) int { return bytes.Compare(r.Key, key) })
	for ; exists && i < len(keyed) && bytes.Equal(keyed[i].Key, key); i++ {
		if !keyed[i].LeftOut {
			return keyed[i], true
		}
	}
	return nil, exists
}

// ID names the package after one of its records: the lowest key of the first root, or else of the first source, that
// it has. A record without a key is named by its number.
func (p *Package) ID() string {
	var order []*plan.Source
	for _, u := range p.plan.UseCases {
		order = append(order, u.Root)
	}
	for _, source := range append(order, p.plan.Sources...) {
		if s := p.sources[source.Index]; len(s.keyed) > 0 {
			return source.Name + ":" + s.keyed[0].KeyText()
		} else if s.used > 0 {
			return fmt.Sprintf("%s#%d", source.Name, s.all[0].Number)
		}
	}
	return ""
}

// KeyText returns the record's key as people write it, or "".
func (r *Record) KeyText() string {
	if len(r.Key) == 0 {
		return ""
	}
	return r.Source.Key.Format(r.Key)
}

// Fault returns a fault of this record.
func (r *Record) Fault(stage audit.Stage, cause, message string) audit.Fault {
	return audit.Fault{Stage: stage, Cause: cause, Message: message, Source: r.Source.Name, Record: r.Number}
}

// Invalid returns the fault of bytes that can't be read.
func (r *Record) Invalid(err error) audit.Fault {
	invalid, ok := errors.AsType[*mainframe.InvalidError](err)
	if !ok {
		return r.Fault(audit.Reader, "invalid key in "+r.Source.Name, err.Error())
	}
	field := cmp.Or(plan.NameOf(invalid.Field), "the end")
	return r.Fault(audit.Reader, "invalid value in "+r.Source.Name+"."+subscripts.ReplaceAllString(field, ""),
		fmt.Sprintf("%s, offset %d, bytes %.40X: %s", field, invalid.Offset, invalid.Bytes, plan.Reword(invalid.Reason)))
}

var subscripts = regexp.MustCompile(`\[\d+\]`)
