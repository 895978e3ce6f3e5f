package mainframe

import "github.com/segno-flow/segno/mainframe/copybook"

// Check returns an error for each invalid value of the loaded record.
func (r *Record) Check() (problems []*InvalidError) {
	if r.checkMembers(r.layout.root, 0, 0, r.cells[0].count) {
		return nil
	}
	for v := range r.Root().All() {
		if !r.checkValue(v.field, v.index) {
			problems = append(problems, r.invalid())
		}
	}
	return problems
}

func (r *Record) checkMembers(group *Field, index, from, to int32) bool {
	for slot := from; slot < to; slot++ {
		f, member := group.Members[slot], r.cells[index].first+slot
		if !f.fallible {
			continue
		}
		first, count := member, int32(1)
		if f.table {
			first, count = r.cells[member].first, r.cells[member].count
		}
		for entry := first; entry < first+count; entry++ {
			if f.kind != copybook.Group && !r.checkValue(f, entry) ||
				f.kind == copybook.Group && !r.checkMembers(f, entry, 0, r.cells[entry].count) {
				return false
			}
		}
	}
	return true
}

func (r *Record) checkValue(f *Field, index int32) bool {
	c := &r.cells[index]
	if c.state != present || !f.fallible {
		return true
	}
	var cause error
	r.scratch, cause = f.appendText(r.scratch[:0], r.bytesAt(c), int(c.bit))
	return cause == nil || r.failAt(f, index, cause)
}

func (r *Record) failAt(f *Field, index int32, cause error) bool {
	return r.fail(failure{field: f, cell: index, offset: int(r.cells[index].offset), cause: cause})
}

// markFallible notes, in f and the groups above it, if some bytes would be invalid in f.
func (f *Field) markFallible() {
	const surelyFits = 8 // a longer binary number can pass the limit on digits
	switch {
	case f.kind == copybook.Group, f.kind == copybook.Bits:
	case f.kind == copybook.Text && f.layout.chars.complete:
	case f.kind == copybook.Binary && f.size <= surelyFits:
	default:
		for ; f != nil; f = f.Parent {
			f.fallible = true
		}
	}
}
