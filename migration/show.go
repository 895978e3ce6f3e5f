package migration

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/segment"
)

// Show finds a record by SOURCE:KEY or SOURCE#NUMBER, and returns its package: the source records, what became of
// each and by which rule, and the rows. A key alone is one of the first use case's root.
func (m *Migration) Show(ctx context.Context, name string) (*audit.Package, error) {
	ref, err := parseReference(m.plan, name)
	if err != nil {
		return nil, err
	}
	j, err := m.open(ctx, false)
	if err != nil {
		return nil, err
	}
	defer j.close()
	finders := make([]*finder, len(j.state.Rounds))
	for i, r := range slices.Backward(j.state.Rounds) {
		if finders[i], err = j.newFinder(ctx, r); err != nil {
			return nil, err
		}
		if ref.number > 0 {
			continue
		}
		positions, err := finders[i].byKeys(ctx, ref.source, segment.OwnKeys(ref.source), map[string]bool{string(ref.key): true})
		if err != nil {
			return nil, err
		} else if len(positions) > 0 {
			ref.number = finders[i].intakes[ref.source.Index].numberAt(positions[0])
		}
	}
	for i, f := range slices.Backward(finders) {
		if p, err := f.show(ctx, i, ref); p != nil || err != nil {
			return p, err
		}
	}
	return nil, fmt.Errorf("the migration has no record %s", name)
}

// reference names a record by its encoded key or by its number.
type reference struct {
	source *plan.Source
	key    []byte
	number int64
}

func parseReference(p *plan.Plan, text string) (ref reference, err error) {
	ref.source = p.UseCases[0].Root
	at := strings.IndexAny(text, ":#")
	if at >= 0 {
		if ref.source, err = p.Source(text[:at]); err != nil {
			return ref, err
		}
	}
	switch rest := text[at+1:]; {
	case at >= 0 && text[at] == '#':
		if ref.number, err = strconv.ParseInt(rest, 10, 64); err != nil || ref.number < 1 {
			return ref, fmt.Errorf("%s: a record's number counts from 1", text)
		}
	case ref.source.Key == nil:
		return ref, fmt.Errorf("the records of %s have no key: name one by its number, as in %[1]s#17", ref.source.Name)
	default:
		ref.key, err = ref.source.Key.Parse(rest)
	}
	return ref, err
}

// show returns nil if the record's present package is not in this round.
func (f *finder) show(ctx context.Context, round int, ref reference) (shown *audit.Package, err error) {
	position, has := f.intakes[ref.source.Index].positionOf(ref.number)
	if !has {
		return nil, nil
	}
	numbers, err := f.packagesAt(ctx, ref.source, []int{position})
	if err != nil {
		return nil, err
	}
	p, err := f.load(ctx, numbers[0])
	if err != nil {
		return nil, err
	}
	i, _ := slices.BinarySearchFunc(p.records, pack.Raw{Source: int32(ref.source.Index), Number: ref.number}, byIdentity)
	if p.status != audit.Migrated && p.records[i].Mark&pack.Settled != 0 {
		return nil, nil
	} else if p.status == audit.Rejected {
		err = f.rejections(ctx, f.round, int64(numbers[0]), int64(numbers[0]), func(r *rejection) error { shown = &r.Package; return nil })
		return shown, err
	}
	assembled := pack.New(f.plan)
	assembled.Load(p.records)
	shown = &audit.Package{ID: assembled.ID(), Status: p.status, Batch: batchName(round, f.number)}
	for i, r := range assembled.Records {
		shown.Records = append(shown.Records, r.Describe(p.fates[i]))
	}
	if p.status == audit.Migrated {
		shown.Rules = f.receipt.Rules
		if shown.Rows, err = f.replay(ctx, p); err != nil {
			shown.Note = "the rows can't be shown: " + err.Error()
		}
	}
	return shown, nil
}

// replay makes a package's rows again. They are not stored, since they are in the target.
func (f *finder) replay(ctx context.Context, p found) ([]*audit.Row, error) {
	if f.hasTarget() { // whose columns decide the forms of values
		if err := f.connect(ctx, false); err != nil {
			return nil, err
		}
	}
	if err := f.compile(ctx); err != nil || f.version != f.receipt.Rules {
		return nil, cmp.Or(err, fmt.Errorf("they were made by another form of the plan, %s, which the report has", f.receipt.Rules))
	}
	f.target = nil // so that no id is drawn from it
	session, err := f.session(ctx)
	if err != nil {
		return nil, err
	}
	return session.Graph(p.records, p.ids)
}
