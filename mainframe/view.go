package mainframe

import (
	"fmt"
	"slices"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// A view is one description of an area.
type view struct {
	*node
	owner     *Field
	from, to  int32 // the slots of its fields among the owner's members
	tests     []rangeTest
	otherwise *Field // set if the view takes the types that no other does
}

func (l *Layout) newArea(items []*copybook.Item, owner *Field) *node {
	l.hasViews = true
	area := &node{item: items[0], offset: items[0].Offset}
	for _, it := range items {
		v := &view{owner: owner, from: int32(len(owner.Members))}
		v.node = l.newNode(it, owner)
		v.to = int32(len(owner.Members))
		area.views, area.children = append(area.views, v), append(area.children, v.node)
		area.span, area.shrinks = max(area.span, v.span), area.shrinks || v.shrinks
	}
	return area
}

func (l *Layout) linkViews() error {
	for _, rule := range l.opts.Views {
		if err := l.linkView(rule); err != nil {
			return fmt.Errorf("--view %s: %w", rule.Name, err)
		}
	}
	return nil
}

func (l *Layout) linkView(rule View) error {
	it, err := l.book.Find(rule.Name, l.chosen)
	if err != nil {
		return err
	}
	area, v := l.storage.findView(it)
	if v == nil {
		return fmt.Errorf("%s neither redefines another item nor is redefined", it)
	}
	field, ranges, err := l.typeField(rule, it)
	if err != nil {
		return err
	}
	for f := field; f != nil; f = f.Parent {
		if f.table && (f.Item == it || !it.Within(f.Item)) {
			return fmt.Errorf("%s has a value for each entry of %s", field.Name, f.Name)
		}
	}
	if table := l.tableThatMoves(field, area.offset); table != nil {
		return fmt.Errorf("the place of %s depends on the size of %s, which is read after the view is chosen: if tables don't shrink, use --tables max", field.Name, table)
	}
	area.typed = true
	l.watch(field)
	for _, r := range ranges {
		if r.From == "*" {
			v.otherwise = field
			continue
		}
		test, err := newRangeTest(field, r)
		if err != nil {
			return err
		}
		v.tests = append(v.tests, test)
	}
	return nil
}

func (n *node) findView(it *copybook.Item) (*node, *view) {
	if i := slices.IndexFunc(n.views, func(v *view) bool { return v.item == it }); i >= 0 {
		return n, n.views[i]
	}
	for _, child := range n.children {
		if area, v := child.findView(it); v != nil {
			return area, v
		}
	}
	return nil, nil
}

func (r *Record) placeArea(area *node, at int, parent int32) (end int, ok bool) {
	if area.typed {
		end, ok = r.placeChosenViews(area, at, parent)
	} else {
		end, ok = r.placeFittingViews(area, at, parent)
	}
	if area.shrinks && r.shrink {
		return end, ok
	}
	if area.shrinks && ok {
		r.gaps = append(r.gaps, gap{end, at + area.span})
	}
	return at + area.span, ok
}

func (r *Record) placeChosenViews(area *node, at int, parent int32) (end int, ok bool) {
	var decider *Field
	for _, byDefault := range []bool{false, true} {
		for _, v := range area.views {
			chosen := byDefault && v.otherwise != nil
			for i := 0; !byDefault && !chosen && i < len(v.tests); i++ {
				decider = v.tests[i].field
				chosen = v.tests[i].matches(decider.bytesIn(r.raw.Data, r.locate(decider, area, at)), decider.Item.FirstBit)
			}
			if chosen {
				viewEnd, placed := r.place(v.node, at, parent)
				if !placed {
					return 0, false
				}
				end, ok = max(end, viewEnd), true
			}
		}
		if ok {
			return end, true
		}
	}
	return 0, r.fail(failure{field: decider, offset: r.locate(decider, area, at), cause: errUnknownType})
}

// placeFittingViews makes a view null if the record is too short for it, or any of its values is invalid.
func (r *Record) placeFittingViews(area *node, at int, parent int32) (end int, ok bool) {
	var closest failure
	end = at
	for _, v := range area.views {
		if v.from == v.to { // all FILLER, which explains its bytes but is no reason to accept the record
			r.reach = max(r.reach, at+v.span)
			continue
		}
		reach, misfits, gaps := r.reach, len(r.misfits), len(r.gaps)
		viewEnd, placed := r.place(v.node, at, parent)
		if placed && r.checkMembers(v.owner, parent, v.from, v.to) {
			end, ok = max(end, viewEnd), true
			continue
		}
		if closest.cause == nil || r.failure.closerThan(closest) {
			closest = r.failure
		}
		r.reach, r.misfits, r.gaps = reach, append(r.misfits[:misfits], v.item), r.gaps[:gaps]
		for slot := v.from; slot < v.to; slot++ {
			r.cells[r.cells[parent].first+slot] = cell{state: null, parent: parent}
		}
	}
	switch {
	case ok:
		return end, true
	case closest.cause == nil: // the area is all FILLER
		return at + area.span, true
	}
	closest.area = area.item
	return 0, r.fail(closest)
}
