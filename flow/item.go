package flow

import "strconv"

// Each item of a task with each has a number beyond the plan's nodes, from which its task and its index follow.
const (
	FirstItem NodeID = 1 << 20 // more than the nodes of any plan
	itemBits         = 17      // enough for MaxItems
)

// HasLists reports whether some task has each.
func (p *Plan) HasLists() bool { return len(p.lists) > 0 }

// IsItem reports whether a number stands for an item of a task with each, and not for one of [Plan.Nodes].
func (id NodeID) IsItem() bool { return id >= FirstItem }

// Index returns an item's place in its list.
func (id NodeID) Index() int { return int(id & (1<<itemBits - 1)) }

// Item returns the number of an item of a task with each. Those of one task are consecutive.
func (p *Plan) Item(task NodeID, index int) NodeID { return p.Nodes[task].firstItem + NodeID(index) }

// Owner returns the task of an item, or 0 if the plan has none for it. Any other node is its own owner.
func (p *Plan) Owner(id NodeID) NodeID {
	if !id.IsItem() {
		return id
	}
	if list := int(id-FirstItem) >> itemBits; list < len(p.lists) {
		return p.lists[list]
	}
	return 0
}

// Name returns the name of a task, or of an item as in ship[2]. It is "" for any other node.
func (p *Plan) Name(id NodeID) string {
	task := p.Nodes[p.Owner(id)].Task
	switch {
	case task == nil:
		return ""
	case id.IsItem():
		return task.Name + "[" + strconv.Itoa(id.Index()) + "]"
	default:
		return task.Name
	}
}
