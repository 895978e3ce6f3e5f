package machine

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/formula"
)

// Each item of a task with each has a node of its own, with its own executions, attempts and key. Items have no
// place in the chain: their task stands for them there. They are kept in pages, which are stored as parts.

// itemList is what is derived for a task with each, so that an item costs the same in a long list as in a short one.
type itemList struct {
	source   Payload // of elements
	elements [][]byte
	memo     formula.Memo
	progress *progress // only while the task is open
	owed     int       // items
}

// progress is how far the items of a task have come.
type progress struct {
	next     int                  // no item before this one is pending
	active   map[flow.NodeID]bool // open, unjudged or failed
	unjudged []flow.NodeID
	done     int
	bytes    int // of the outputs so far
	inputs   int // bytes, of the open items
}

// isList reports whether a node is a task with each, as opposed to one of its items.
func (r *Run) isList(id flow.NodeID) bool {
	return int(id) < len(r.Plan.Nodes) && r.Plan.Nodes[id].Each != nil
}

func (r *Run) page(part int) *[PartSize]node {
	page := r.pages[part]
	if page == nil {
		if r.pages == nil {
			r.pages = map[int]*[PartSize]node{}
		}
		page = new([PartSize]node)
		r.pages[part] = page
	}
	return page
}

func (r *Run) item(id flow.NodeID) *node {
	if page := r.pages[int(id)/PartSize]; page != nil {
		return &page[id%PartSize]
	}
	return new(node)
}

// items visits those of a task's items that were ever opened, also for an earlier and longer list.
func (r *Run) items(task flow.NodeID) iter.Seq2[flow.NodeID, *node] {
	return func(yield func(flow.NodeID, *node) bool) {
		if !r.isList(task) {
			return
		}
		for start := r.Plan.Item(task, 0); r.has(start); start += PartSize {
			page := r.pages[int(start)/PartSize]
			for i := range page {
				if page[i].opened != 0 && !yield(start+flow.NodeID(i), &page[i]) {
					return
				}
			}
		}
	}
}

func (r *Run) itemCount(task flow.NodeID) int { return int(r.nodes[task].more().items) }

func (r *Run) list(task flow.NodeID) *itemList {
	if r.lists[task] == nil {
		if r.lists == nil {
			r.lists = map[flow.NodeID]*itemList{}
		}
		r.lists[task] = new(itemList)
	}
	return r.lists[task]
}

// elements returns the latest list of a task.
func (r *Run) elements(task flow.NodeID) [][]byte {
	l := r.list(task)
	if source := r.nodes[task].more().list; l.source != source {
		l.source, l.elements = source, split(r.read(source))
	}
	return l.elements
}

// element returns the value that an item is for.
func (r *Run) element(id flow.NodeID) []byte {
	if elements := r.elements(r.Plan.Owner(id)); id.Index() < len(elements) {
		return elements[id.Index()]
	}
	return nil
}

// split takes a JSON list apart. The elements share its memory.
func split(list []byte) (elements [][]byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(list), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, err := decoder.ReadToken(); err == nil && decoder.PeekKind() != ']'; {
		var value jsontext.Value
		if value, err = decoder.ReadValue(); err == nil {
			end := int(decoder.InputOffset())
			elements = append(elements, list[end-len(value):end:end])
		}
	}
	return elements
}

// knownProgress returns nil if there is none to keep up to date.
func (r *Run) knownProgress(task flow.NodeID) *progress {
	if l := r.lists[task]; l != nil {
		return l.progress
	}
	return nil
}

func (r *Run) progress(task flow.NodeID) *progress {
	p := r.knownProgress(task)
	if p == nil {
		if p = r.countItems(task); r.nodes[task].status == open {
			r.list(task).progress = p
		}
	}
	return p
}

func (r *Run) countItems(task flow.NodeID) *progress {
	p, count := &progress{active: map[flow.NodeID]bool{}}, r.itemCount(task)
	for id, s := range r.items(task) {
		switch {
		case id.Index() >= count:
		case s.isDone():
			p.done, p.bytes = p.done+1, p.bytes+int(s.output.Size)
		case s.status == done:
			p.active[id], p.unjudged = true, append(p.unjudged, id)
		case s.status == open || s.hasFailed():
			p.active[id] = true
		}
		if s.status == open {
			p.inputs += int(s.input.Size)
		}
	}
	return p
}

// countInput follows the opening or the end of an execution, if it is an item's.
func (r *Run) countInput(id flow.NodeID, bytes int) {
	if !id.IsItem() {
		return
	}
	if p := r.knownProgress(r.Plan.Owner(id)); p != nil {
		p.inputs += bytes
	}
}

// openOnes lists a task if it is open, or else its open items.
func (r *Run) openOnes(task flow.NodeID) []flow.NodeID {
	switch {
	case r.nodes[task].status != open:
		return nil
	case !r.isList(task):
		return []flow.NodeID{task}
	}
	active := slices.Sorted(maps.Keys(r.progress(task).active))
	return slices.DeleteFunc(active, func(id flow.NodeID) bool { return r.item(id).status != open })
}

// requireItem refuses a command to a task with each that names no item, or one that the list doesn't have.
func (r *Run) requireItem(command string, id flow.NodeID) error {
	task := r.Plan.Owner(id)
	switch s := &r.nodes[task]; {
	case r.isList(id):
		return conflict("can't %s %s: it has each, so name one of its items, like %[2]s[0]", command, r.name(id))
	case id.IsItem() && s.status != pending && !s.is(cleared) && id.Index() >= r.itemCount(task):
		return conflict("can't %s %s: the list has %d items, counted from 0", command, r.name(id), r.itemCount(task))
	default:
		return nil
	}
}
