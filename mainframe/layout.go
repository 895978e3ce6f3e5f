package mainframe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// maxValues bounds the memory of a Record.
const maxValues = 1 << 20

// A Layout is a copybook made ready for one kind of file. It is safe for concurrent use.
type Layout struct {
	book    *copybook.Copybook
	chosen  *copybook.Item // the 01 level that Options.Record names
	opts    Options
	chars   *charset
	size    int
	root    *Field
	storage *node
	fields  map[*copybook.Item]*Field
	probes  []*Field // the counters and record types

	variable, shrink    bool
	hasCounts, hasViews bool
}

// A node is an item as it is stored, or an area: the bytes that several views describe.
type node struct {
	item     *copybook.Item
	field    *Field // nil for FILLER and for areas
	children []*node
	views    []*view
	typed    bool // record types choose among the views
	offset   int
	span     int
	shrinks  bool
	counter  *Field
}

// NewLayout prepares a copybook. Open does so too, and also heeds tape labels.
func NewLayout(book *copybook.Copybook, opts Options) (*Layout, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	page, _ := opts.page()
	l := &Layout{
		book: book, opts: opts, chars: newCharset(page, book.DecimalComma), fields: map[*copybook.Item]*Field{},
		variable: opts.variable(), shrink: opts.tables() != TablesMax,
	}
	records := book.Records
	if opts.Record != "" {
		if err := l.chooseRecord(); err != nil {
			return nil, err
		}
		records = []*copybook.Item{l.chosen}
	}
	l.size = (&copybook.Copybook{Records: records}).Size()
	top := &copybook.Item{Size: l.size, Children: records, Pos: records[0].Pos}
	if only := records[0]; len(records) == 1 && only.Kind == copybook.Group && only.Occurs == nil {
		top = only
	}
	l.root = &Field{Name: top.Name, Item: top, layout: l, probe: -1}
	l.storage = &node{item: top, field: l.root, span: l.size}
	l.addChildren(l.storage, l.root)
	if len(l.root.Members) == 0 {
		return nil, errorAt(top, "the layout has only FILLER, so there is nothing to read")
	}
	if l.Values() > maxValues {
		return nil, errorAt(top, "a record could have more than %d values", maxValues)
	}
	l.root.nameMembers()
	l.storage.linkPackedRuns()
	if err := l.linkCounters(l.storage); err != nil {
		return nil, err
	}
	return l, l.linkViews()
}

func errorAt(it *copybook.Item, format string, args ...any) error {
	return &copybook.Error{Pos: it.Pos, Reason: fmt.Sprintf(format, args...)}
}

func (l *Layout) chooseRecord() error {
	var names []string
	for _, record := range l.book.Records {
		if copybook.SameName(record.Name, l.opts.Record) {
			l.chosen = record
			return nil
		}
		names = append(names, record.String())
	}
	return fmt.Errorf("--record %s: the copybook's 01 levels are %s", l.opts.Record, strings.Join(names, ", "))
}

// Size returns the bytes of the longest record.
func (l *Layout) Size() int { return l.size }

// Values returns the most values that a record can have, counting groups and every entry of every table.
func (l *Layout) Values() int { return l.root.values() }

// Root returns the record itself, whose members are the top fields.
func (l *Layout) Root() *Field { return l.root }

// Field finds a field by a name such as NAME or CUSTOMER.NAME. Case doesn't matter, and an underscore
// matches a hyphen.
func (l *Layout) Field(name string) (*Field, error) { return l.fieldNear(name, l.chosen) }

func (l *Layout) fieldNear(name string, near *copybook.Item) (*Field, error) {
	it, err := l.book.Find(name, near)
	if f := l.fields[it]; f != nil {
		return f, nil
	}
	for _, f := range l.fields {
		if f.Name != f.Item.Name && (copybook.SameName(f.Name, name) || copybook.SameName(f.Path(), name)) {
			return f, nil
		}
	}
	if err == nil {
		err = fmt.Errorf("%s is not a field of the records being read", name)
	}
	return nil, err
}

func (l *Layout) addChildren(n *node, owner *Field) {
	for items := n.item.Children; len(items) > 0; {
		count := 1
		for count < len(items) && (items[count].Redefines == items[0] || items[count].Level == 1) {
			count++
		}
		var child *node
		if count == 1 {
			child = l.newNode(items[0], owner)
		} else {
			child = l.newArea(items[:count], owner)
		}
		n.children, n.shrinks, items = append(n.children, child), n.shrinks || child.shrinks, items[count:]
	}
}

func (l *Layout) newNode(it *copybook.Item, owner *Field) *node {
	n := &node{item: it, offset: it.Offset, span: it.Span()}
	if hasNamedValue(it) && (it.Name != "" || it.Occurs != nil) {
		n.field = l.newField(it, owner)
		owner = n.field
	}
	l.addChildren(n, owner)
	if it.Occurs != nil && it.Occurs.DependingOn != nil {
		l.hasCounts, n.shrinks = true, l.shrink
	}
	return n
}

func hasNamedValue(it *copybook.Item) bool {
	return it.Kind != copybook.Group && it.Name != "" || slices.ContainsFunc(it.Children, hasNamedValue)
}

func (l *Layout) linkCounters(n *node) error {
	if n.views == nil && n.item.Occurs != nil && n.item.Occurs.DependingOn != nil {
		n.counter = l.watch(l.fields[n.item.Occurs.DependingOn])
		if l.shrink && n.item.Kind == copybook.Bits {
			return errorAt(n.item, "%s can't shrink, because its entries share bytes: use --tables max", n.item)
		}
		if l.shrink && n.counter.Item.Offset >= n.offset {
			return errorAt(n.item, "%s can't shrink, because its counter %s comes after it: use --tables max", n.item, n.counter.Name)
		}
	}
	for _, child := range n.children {
		if err := l.linkCounters(child); err != nil {
			return err
		}
	}
	return nil
}

// tableThatMoves finds a table, from that offset on, whose size decides where f lies.
func (l *Layout) tableThatMoves(f *Field, from int) *copybook.Item {
	for it := f.Item; l.shrink && it.Parent != nil; it = it.Parent {
		for _, before := range it.Parent.Children {
			if before.Offset+before.Span() > it.Offset {
				continue
			}
			for table := range before.All() {
				if table.Occurs != nil && table.Occurs.DependingOn != nil && table.Offset >= from {
					return table
				}
			}
		}
	}
	return nil
}

// watch makes records note where they meet f, because other items depend on its value.
func (l *Layout) watch(f *Field) *Field {
	if f.probe < 0 {
		f.probe, l.probes = len(l.probes), append(l.probes, f)
	}
	return f
}
