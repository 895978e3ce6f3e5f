package rules

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/target"
)

// Session applies the rules to one package after another. It is not safe for concurrent use.
type Session struct {
	*Rules
	// Package is the one that was mapped last.
	Package *pack.Package
	// IDs has the ids that newId gave.
	IDs IDs

	now       time.Time
	constants []formula.Value
	tables    []*table
	made      made
	records   []*record // by position; more than the package has
	frames    []*frame  // by depth
	load      *target.Load
	rowsMade  int
	roots     []root
	useCase   *useCase
	graph     *graph

	texts   strings.Builder
	scratch []byte
}

type root struct {
	*record
	useCase *useCase
}

// NewSession returns a session in which now() is the given time.
func (r *Rules) NewSession(now time.Time) (*Session, error) {
	s := &Session{Rules: r, Package: pack.New(r.plan), now: now}
	s.made.session = s
	for _, l := range r.lookups {
		s.tables = append(s.tables, &table{l, s, map[string]*record{}})
	}
	for _, c := range r.constants {
		v, err := c.program.Run(s.enter(0, formula.Value{}))
		if err != nil {
			return nil, fmt.Errorf("%s: %s: %w", c.At, c.label, err)
		}
		s.constants = append(s.constants, v)
	}
	return s, nil
}

// Fate returns what became of a record of the package, if that had no faults, as an index of [Rules.Fates].
func (s *Session) Fate(position int) int { return s.records[position].fate }

// Map adds a package's rows to a load, whose package the caller must end or undo. It returns the package's faults.
// An error is no fault of the package.
func (s *Session) Map(records []pack.Raw, load *target.Load) ([]audit.Fault, error) {
	s.begin(records, load)
	faults := s.Package.Resolve()
	switch hid, err := s.leaveOut(); {
	case err != nil && len(faults) > 0: // which explain it
	case err != nil:
		return faultsOf(err)
	case hid:
		faults = s.Package.Resolve()
	}
	if len(faults) > 0 {
		return faults, nil
	}
	if err := s.mapRoots(); err != nil {
		return faultsOf(err)
	}
	return s.untaken(), nil
}

func faultsOf(err error) ([]audit.Fault, error) {
	if fault, ok := errors.AsType[*audit.Fault](err); ok {
		return []audit.Fault{*fault}, nil
	}
	return nil, err
}

func (s *Session) begin(records []pack.Raw, load *target.Load) {
	s.Package.Load(records)
	s.load, s.roots, s.rowsMade = load, s.roots[:0], 0
	s.IDs.begin()
	for i, packed := range s.Package.Records {
		if i == len(s.records) {
			s.records = append(s.records, &record{})
		}
		r := s.records[i]
		r.group = group{s, s.sources[packed.Source.Index].node, packed.Fields.Root(), r}
		r.Record, r.fate, r.mappedBy = packed, untaken, r.mappedBy[:0]
		if packed.LeftOut {
			r.fate = dropped
		}
	}
	for _, t := range s.tables {
		if len(t.loaded) > mostLoaded {
			clear(t.loaded)
		}
	}
}

func (s *Session) inPackage() []*record { return s.records[:len(s.Package.Records)] }

// enter reuses the frame of a depth.
func (s *Session) enter(depth int, item formula.Value) *frame {
	f := s.frame(depth)
	f.item, f.record, f.mapper, f.values, f.hasRow = item, own(item), nil, f.values[:0], false
	return f
}

func (s *Session) frame(depth int) *frame {
	if depth == len(s.frames) {
		s.frames = append(s.frames, &frame{session: s})
		if depth > 0 {
			s.frames[depth].outer = s.frames[depth-1]
		}
	}
	return s.frames[depth]
}

// own returns a value if it is a record of the package, and not one of a lookup.
func own(v formula.Value) *record {
	if r, ok := v.Record().(*record); ok && r.Position >= 0 {
		return r
	}
	return nil
}

// blame turns an expression's error into the package's fault, unless it is one already or the target is to blame.
func (f *frame) blame(e *expression, err error) error {
	_, isFault := errors.AsType[*audit.Fault](err)
	if _, isOutage := errors.AsType[outage](err); err == nil || isFault || isOutage {
		return err
	}
	fault := f.nearestRecord(nil).Fault(audit.Rules, e.label, fmt.Sprintf("%v (line %d of the plan)", err, e.At.Line))
	return &fault
}

func (f *frame) run(e *expression) (formula.Value, error) {
	v, err := e.program.Run(f)
	return v, f.blame(e, err)
}

// holds is true where the plan has no condition.
func (f *frame) holds(e *expression) (bool, error) {
	if e == nil {
		return true, nil
	}
	v, err := f.run(e)
	holds, ok := v.Bool()
	if err == nil && !ok {
		err = f.blame(e, fmt.Errorf("a condition must be true or false, not %s", v))
	}
	return holds, err
}

// claim gives a fate to each record of an expression that has none yet.
func (f *frame) claim(e *expression, fate int) error {
	if e == nil {
		return nil
	}
	v, err := f.run(e)
	for item := range v.Items() {
		if r := own(item); r == nil && !item.IsNull() {
			return f.blame(e, fmt.Errorf("this must give records of the package, not %s", item))
		} else if r != nil && r.fate == untaken {
			r.fate = fate
		}
	}
	return err
}

// leaveOut lets all rules see the whole package, and only then hides the records that they name.
func (s *Session) leaveOut() (hid bool, err error) {
	for _, r := range s.inPackage() {
		for _, rule := range s.sources[r.Source.Index].leaveOut {
			if r.LeftOut {
				break
			}
			f := s.enter(0, formula.Of(r))
			if holds, err := f.holds(rule.when); err != nil {
				return false, err
			} else if holds {
				r.fate, hid = rule.fate, true
				if err := f.claim(rule.also, rule.fate); err != nil {
					return false, err
				}
				break
			}
		}
	}
	for i := 0; hid && i < len(s.Package.Records); i++ {
		s.records[i].LeftOut = s.records[i].fate != untaken
	}
	return hid, nil
}

func (s *Session) mapRoots() error {
	err := s.Package.Walk(func(r *pack.Record, way int) (bool, error) {
		return s.enter(0, formula.Of(s.records[r.Position])).holds(s.before[r.Source.Links[way].Index])
	}, s.dispatch)
	for i := 0; i < len(s.roots) && err == nil; i++ {
		err = s.mapRoot(s.roots[i], s.roots[i].useCase.later)
	}
	return err
}

// dispatch gives a record to the first use case that wants it.
func (s *Session) dispatch(packed *pack.Record) error {
	r := s.records[packed.Position]
	for _, u := range s.sources[packed.Source.Index].useCases {
		if holds, err := s.enter(0, formula.Of(r)).holds(u.when); err != nil {
			return err
		} else if holds {
			s.roots = append(s.roots, root{r, u})
			return s.mapRoot(root{r, u}, u.mappers)
		}
	}
	return nil
}

func (s *Session) mapRoot(r root, mappers []*mapper) error {
	s.useCase = r.useCase
	before := s.rowsMade
	for _, m := range mappers {
		if err := s.apply(m, 0, formula.Of(r.record)); err != nil {
			return err
		}
	}
	if s.rowsMade > before || slices.ContainsFunc(r.mappedBy, func(m mapping) bool { return slices.Contains(mappers, m.mapper) && m.table >= 0 }) {
		r.fate = r.useCase.fate
	}
	return nil
}

func (s *Session) untaken() (faults []audit.Fault) {
	for _, r := range s.inPackage() {
		switch name := r.Source.Name; {
		case r.fate != untaken:
		case r.Source.LinkOnly:
			r.fate = linked
		case len(s.sources[r.Source.Index].useCases) > 0:
			faults = append(faults, r.Fault(audit.Rules, "no use case takes this "+name, "no use case makes a row of it, and neither takes nor leaveOut names it"))
		case len(s.roots) == 0 && len(faults) == 0:
			faults = append(faults, r.Fault(audit.Packager, "orphan: "+name+" without a root", "no link leads from it to a record that a use case takes"))
		default:
			faults = append(faults, r.Fault(audit.Rules, "no mapper takes this "+name,
				"it is no mapper's item: hand it to one under children, or name it under takes or leaveOut"))
		}
	}
	return faults
}
