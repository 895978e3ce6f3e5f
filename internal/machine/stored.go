package machine

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"unsafe"

	"github.com/segno-flow/segno/flow"
)

// PartSize is the number of nodes that are stored together. The first part goes with the header, and each of
// the others is a row of its own, so that a step of a large run writes no more than a step of a small one.
const PartSize = 32

// AppendHead appends the stored form of the run's header and first part.
func (r *Run) AppendHead(data []byte) []byte {
	c := codec{data: data}
	r.headerFields(&c)
	start, from := len(c.data), uint32(0)
	for i := range r.part(0) {
		to := r.first.ends[i]
		if r.first.current&(1<<i) != 0 {
			c.data = append(c.data, r.first.data[from:to]...)
		} else {
			r.nodes[i].fields(&c)
		}
		from, r.first.ends[i] = to, uint32(len(c.data)-start)
	}
	r.first.data, r.first.current = append(r.first.data[:0], c.data[start:]...), math.MaxUint32
	return c.data
}

// firstPart is how the first part was last written. Each step writes it again, and changes only a node or two.
type firstPart struct {
	data    []byte
	ends    [PartSize]uint32
	current uint32 // a bit for each node that has not changed since
}

// AppendPart appends the stored form of one part, which is empty if an upgrade has left the run without it.
func (r *Run) AppendPart(data []byte, part int) []byte {
	if !r.has(flow.NodeID(part * PartSize)) {
		return data
	}
	c := codec{data: data}
	nodes := r.part(part)
	for i := range nodes {
		nodes[i].fields(&c)
	}
	return c.data
}

func (r *Run) part(part int) []node {
	if flow.NodeID(part * PartSize).IsItem() {
		return r.page(part)[:]
	}
	return r.nodes[part*PartSize : min(len(r.nodes), (part+1)*PartSize)]
}

// TakeChangedParts lists the parts, beyond the first, that have changed since it was last called.
func (r *Run) TakeChangedParts() []int {
	if len(r.changed) == 0 {
		return nil
	}
	parts := slices.Sorted(maps.Keys(r.changed))
	r.changed = nil
	return parts
}

// Size estimates the bytes that the run takes in memory.
func (r *Run) Size() int {
	return int(unsafe.Sizeof(*r)) + cap(r.first.data) + (len(r.nodes)+len(r.pages)*PartSize)*int(unsafe.Sizeof(node{})+16)
}

// Decode makes a run from its stored head and parts. A part that was never changed is not stored. Parts that are
// known to be plain need not be read, but then the run is only for showing.
func Decode(id Identity, journal Journal, head []byte, parts map[int][]byte, plain ...int) (*Run, error) {
	r := &Run{Identity: id, Journal: journal}
	c := codec{data: head, reading: true}
	r.headerFields(&c)
	r.makeNodes()
	r.standIn(plain)
	ok := !c.damaged && r.ending <= isCancelled && r.has(r.cause) && !r.cause.IsItem() && r.decodePart(0, c.data)
	for part, data := range parts {
		ok = ok && (len(data) == 0 && len(r.eras) > 0 || r.decodePart(part, data))
	}
	if !ok || !r.has(r.undoing) {
		return nil, fmt.Errorf("the stored state of run %s is damaged", id.ID)
	}
	r.rebuildIndex()
	return r, nil
}

func (r *Run) decodePart(part int, data []byte) bool {
	start := flow.NodeID(part * PartSize)
	if part < 0 || part > math.MaxInt32/PartSize || !r.has(start) && (!start.IsItem() || r.Plan.Owner(start) == 0) {
		return false
	}
	c := codec{data: data, reading: true}
	nodes := r.part(part)
	for i := range nodes {
		nodes[i].fields(&c)
		if !r.fits(start+flow.NodeID(i), &nodes[i]) {
			return false
		}
	}
	return !c.damaged && len(c.data) == 0
}

// fits reports whether a node that was read can belong to the plan.
func (r *Run) fits(id flow.NodeID, n *node) bool {
	if r.task(id) == nil && (n.status != pending || n.stage != idle || n.is(again|owed)) {
		return false
	}
	return n.phase <= dropped && n.status <= compensated && n.stage <= away && n.reason <= onRepeat &&
		r.has(n.awaits) && !slices.ContainsFunc(n.sources, func(s source) bool { return !r.has(s.task) })
}

// The order of the fields below is the store's format: add new ones at the end.

func (h *header) headerFields(c *codec) {
	r := c.begin(3)
	number(&r, &h.Nonce)
	number(&r, &h.Priority)
	number(&r, &h.LastSeq)
	number(&r, &h.Ended)
	number(&r, &h.ending)
	number(&r, &h.cause)
	number(&r, &h.undoing)
	h.input.field(&r)
	h.output.field(&r)
	h.error.field(&r)
	text(&r, &h.Notify)
	number(&r, &h.notices)
	text(&r, &h.Trace.Parent)
	text(&r, &h.Trace.State)
	if r.next(h.kin.parent != 0) {
		h.kin.fields(c)
	}
	text(&r, &h.Labels)
	number(&r, &h.paused)
	if r.next(len(h.eras) > 0) {
		for i := range counted(c, &h.eras) {
			bare(c, &h.eras[i].version)
			bare(c, &h.eras[i].last)
		}
		names := c.begin(1)
		text(&names, &h.outlived)
		names.end()
	}
	r.end()
}

func (k *kin) fields(c *codec) {
	r := c.begin(2)
	number(&r, &k.parent)
	number(&r, &k.root)
	text(&r, &k.task)
	number(&r, &k.depth)
	number(&r, &k.before)
	r.flag(&k.held)
	r.flag(&k.recalled)
	r.flag(&k.reopened)
	r.end()
}

func (n *node) fields(c *codec) {
	r := c.begin(4)
	number(&r, &n.phase)
	number(&r, &n.status)
	number(&r, &n.stage)
	number(&r, &n.reason)
	number(&r, &n.flags)
	number(&r, &n.opened)
	number(&r, &n.key)
	number(&r, &n.claim)
	number(&r, &n.settled)
	number(&r, &n.known)
	number(&r, &n.revision)
	number(&r, &n.attempt)
	number(&r, &n.failures)
	number(&r, &n.deadline)
	number(&r, &n.due)
	number(&r, &n.request)
	n.input.field(&r)
	n.output.field(&r)
	n.previous.field(&r)
	n.error.field(&r)
	n.answer.field(&r)
	number(&r, &n.awaits)
	if r.next(len(n.sources) > 0) {
		for i := range counted(c, &n.sources) {
			bare(c, &n.sources[i].task)
			n.sources[i].output.fields(c)
		}
	}
	number(&r, &n.since)
	if r.next(n.extra != nil) {
		if c.reading {
			n.extra = new(extra)
		}
		n.extra.fields(c)
	}
	r.end()
}

func (x *extra) fields(c *codec) {
	r := c.begin(2)
	x.note.field(&r)
	number(&r, &x.round)
	x.list.field(&r)
	number(&r, &x.items)
	number(&r, &x.child)
	number(&r, &x.owes)
	if r.next(len(x.early) > 0) {
		for i := range counted(c, &x.early) {
			bare(c, &x.early[i].index)
			x.early[i].output.fields(c)
		}
	}
	if r.next(len(x.seen) > 0) {
		for i := range counted(c, &x.seen) {
			bare(c, &x.seen[i])
		}
	}
	x.peopleFields(&r)
	number(&r, &x.token.Node)
	number(&r, &x.token.Claim)
	r.end()
}

func (x *extra) peopleFields(r *record) {
	text(r, &x.assignee)
	text(r, &x.doneBy)
	number(r, &x.revocations)
	if r.next(len(x.uploads) > 0) {
		for i := range counted(r.codec, &x.uploads) {
			x.uploads[i].fields(r.codec)
		}
	}
}

// counted is the length of a slice, whose elements follow it.
func counted[T any](c *codec, things *[]T) int {
	count := len(*things)
	bare(c, &count)
	if c.reading {
		if count < 0 || count > len(c.data) {
			c.damaged = true
			return 0
		}
		*things = make([]T, count)
	}
	return count
}

func (p *Payload) field(r *record) {
	if r.next(*p != Payload{}) {
		p.fields(r.codec)
	}
}

func (p *Payload) fields(c *codec) {
	bare(c, &p.Seq)
	bare(c, &p.Size)
}
