package mainframe

import (
	"fmt"
	"strings"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A Field is a named item as it appears in decoded records: the 01 level and FILLER are left out, and
// the members of a FILLER group belong to the group above it.
type Field struct {
	// Name is the item's, with _2, _3 and so on if its group has that name more than once.
	Name    string
	Item    *copybook.Item
	Parent  *Field
	Members []*Field

	layout   *Layout
	slot     int32 // among the parent's members
	probe    int   // in Layout.probes, or -1
	kind     copybook.Kind
	size     int
	table    bool
	little   bool
	fallible bool
	packed   shortPacked
	key      jsonKey

	run, entryRun packedRun // that starts with this field, and of this table's entries
}

func (l *Layout) newField(it *copybook.Item, owner *Field) *Field {
	native := it.Usage == "COMP-5" || strings.HasSuffix(it.Usage, "POINTER") || it.Kind == copybook.Float && l.opts.IEEE
	f := &Field{
		Name: it.String(), Item: it, Parent: owner, layout: l, slot: int32(len(owner.Members)), probe: -1,
		kind: it.Kind, size: it.Size, table: it.Occurs != nil, little: it.Usage == "COMP-9" || native && l.opts.LittleEndian,
	}
	f.packed = f.newShortPacked()
	f.markFallible()
	owner.Members, l.fields[it] = append(owner.Members, f), f
	return f
}

// nameMembers keeps names apart even for readers that ignore case, as most databases do.
func (f *Field) nameMembers() {
	written, seen := map[string]bool{}, map[string]int{}
	for _, member := range f.Members {
		written[strings.ToUpper(member.Name)] = true
	}
	for _, member := range f.Members {
		name := strings.ToUpper(member.Name)
		if seen[name]++; seen[name] > 1 {
			for written[fmt.Sprintf("%s_%d", name, seen[name])] {
				seen[name]++
			}
			member.Name = fmt.Sprintf("%s_%d", member.Name, seen[name])
		}
		member.key = newJSONKey(member.Name)
		member.nameMembers()
	}
}

func (f *Field) values() int {
	total := 1
	for _, member := range f.Members {
		total += member.values()
	}
	if f.table {
		total *= f.Item.Occurs.Max
	}
	return min(total, maxValues+1)
}

// Path returns the field's name after those of its groups, joined by dots.
func (f *Field) Path() string {
	if f.Parent == nil || f.Parent.Parent == nil {
		return f.Name
	}
	return f.Parent.Path() + "." + f.Name
}

// FitsFloat64 reports whether f is a float that a float64 holds exactly. A hexadecimal COMP-2 has three bits more.
func (f *Field) FitsFloat64() bool {
	return f.kind == copybook.Float && (f.size == 4 || f.layout.opts.IEEE)
}

func (f *Field) widthInBits() int {
	if f.kind == copybook.Bits {
		return f.Item.Digits
	}
	return 8 * f.size
}

// bytesIn returns as many of the field's bytes as the record has.
func (f *Field) bytesIn(record []byte, offset int) []byte {
	return record[min(offset, len(record)):min(offset+f.size, len(record))]
}
