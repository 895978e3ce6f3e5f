package copybook

import (
	"fmt"
	"maps"
	"slices"
)

// arrange turns entries into a layout: kinds and sizes, then offsets, then the names that entries refer to.
func (c *Copybook) arrange(opts Options) error {
	for _, record := range c.Records {
		if err := record.classify(opts); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(opts.Bits)) {
		if err := c.splitIntoBits(name, opts.Bits[name]); err != nil {
			return fmt.Errorf("bits of %s: %w", name, err)
		}
	}
	for _, record := range c.Records {
		if err := record.place(0); err != nil {
			return err
		}
	}
	for _, record := range c.Records {
		for it := range record.All() {
			if err := c.findCounter(it); err != nil {
				return err
			}
		}
		for _, it := range record.Renames {
			if err := c.placeRename(it); err != nil {
				return err
			}
		}
	}
	return nil
}

func (it *Item) place(offset int) error {
	it.Offset = offset
	if err := it.placeChildren(); err != nil {
		return err
	}
	if it.Kind == Bits {
		it.Size = (it.FirstBit + it.Digits + 7) / 8
	}
	if it.Occurs != nil && it.Kind == Group {
		it.Size = roundUp(it.Size, it.widestAlignment()) // so that every entry is aligned like the first
	}
	if offset+it.Span() > MaxRecordSize {
		return it.Pos.errorf("%s ends at byte %d, and a record may have %d", it, offset+it.Span(), MaxRecordSize)
	}
	return nil
}

// placeChildren counts in bits, because adjacent bit fields share bytes.
func (it *Item) placeChildren() error {
	end := 8 * it.Offset
	for i, child := range it.Children {
		start := end
		if child.Kind != Bits {
			start = roundUp(end, 8*child.alignment())
		}
		if name := child.clauses.redefines; name.text != "" {
			if err := child.findRedefined(it.Children[:i]); err != nil {
				return err
			}
			if first := child.Redefines; first != nil {
				start = 8*first.Offset + first.FirstBit
			}
		}
		if child.Kind == Bits {
			child.FirstBit = start % 8
		}
		if err := child.place(start / 8); err != nil {
			return err
		}
		end = max(end, child.endBit())
	}
	it.Size = max(it.Size, roundUp(end, 8)/8-it.Offset)
	return nil
}

func (it *Item) endBit() int {
	switch {
	case it.Kind != Bits:
		return 8 * (it.Offset + it.Span())
	case it.Occurs != nil:
		return 8*it.Offset + it.FirstBit + it.Digits*it.Occurs.Max
	}
	return 8*it.Offset + it.FirstBit + it.Digits
}

// findRedefined accepts the name of any view of the bytes just before. The first item of a copybook
// without an 01 level may redefine something in the program that copies it.
func (it *Item) findRedefined(before []*Item) error {
	name := it.clauses.redefines
	if len(before) == 0 && it.Parent.Parent == nil && it.Parent.Name == "" {
		return nil
	}
	for i, other := range slices.Backward(before) {
		outside := i == 0 && SameName(other.clauses.redefines.text, name.text)
		if outside || SameName(other.String(), name.text) {
			if it.Redefines = other; other.Redefines != nil {
				it.Redefines = other.Redefines
			}
			return nil
		}
		if other.Redefines == nil {
			break
		}
	}
	return name.pos.errorf("%s redefines %s, which is not the item just before it at the same level", it, name.text)
}

// alignment is the boundary on which the item starts. Slack bytes come before a group, not inside its start.
func (it *Item) alignment() int {
	switch {
	case it.Kind == Group && it.Picture == "":
		return it.Children[0].alignment()
	case !it.clauses.sync:
		return 1
	case it.Kind == Float:
		return it.Size
	case (it.Kind == Binary || it.Kind == Group) && it.Usage != "COMP-X":
		return min(it.Size, 4)
	}
	return 1
}

func (it *Item) widestAlignment() (widest int) {
	for below := range it.All() {
		widest = max(widest, below.alignment())
	}
	return widest
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

func (c *Copybook) findCounter(table *Item) error {
	name := table.clauses.dependingOn
	if name.text == "" {
		return nil
	}
	counter, err := c.Find(name.text, table.Parent)
	if err != nil {
		return name.pos.errorf("%s depends on %s, but %v", table, name.text, err)
	}
	if !counter.Kind.Numeric() || counter.Kind == Float || counter.Scale > 0 {
		return name.pos.errorf("%s depends on %s, which is not a whole number", table, name.text)
	}
	for group := counter; group != nil; group = group.Parent {
		if group.Parent == nil && !table.Within(group) {
			return name.pos.errorf("%s depends on %s, which is in another record", table, name.text)
		}
		if group.Occurs != nil && (group == table || !table.Within(group)) {
			return name.pos.errorf("%s depends on %s, which has a value for each entry of %s", table, name.text, group)
		}
	}
	if table.Occurs.Min == table.Occurs.Max {
		table.Occurs.Min = 0
	}
	table.Occurs.DependingOn = counter
	return nil
}

func (c *Copybook) placeRename(it *Item) error {
	for i, name := range it.clauses.renames {
		target, err := c.Find(name.text, it.Parent)
		if err != nil {
			return name.pos.errorf("%s renames %s, but %v", it, name.text, err)
		}
		if i == 0 {
			it.Offset = target.Offset
		}
		if it.Size = target.Offset + target.Span() - it.Offset; it.Size <= 0 {
			return name.pos.errorf("%s ends before the first item that %s renames", name.text, it)
		}
	}
	return nil
}
