package formula

import "iter"

// direction is slices.All or slices.Backward.
type direction func(list) iter.Seq2[int, value]

func (c call) list() list { return as[list](c.evaluation, c.name, c.args[0]) }

// visit evaluates the call's body for one item. Without a body, the item stands for itself.
func (c call) visit(index int, item value) value {
	c.spend(1)
	if c.body == nil {
		return item
	}
	outerItem, outerIndex := c.item, c.index
	c.item, c.index = item, index
	result := c.body(c.evaluation)
	c.item, c.index = outerItem, outerIndex
	return result
}

func (c call) holds(index int, item value) bool {
	return as[bool](c.evaluation, c.name, c.visit(index, item))
}

func (c call) results() list {
	items := c.list()
	results := make(list, len(items))
	for i, item := range items {
		results[i] = c.visit(i, item)
	}
	return results
}

func filter(c call) value {
	var kept list
	for i, item := range c.list() {
		if c.holds(i, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// countMatches counts every item if there is no condition.
func (c call) countMatches() int {
	if c.body == nil {
		return len(c.list())
	}
	return len(filter(c).(list))
}

func (c call) firstWhere(wanted bool, walk direction) int {
	for i, item := range walk(c.list()) {
		if c.holds(i, item) == wanted {
			return i
		}
	}
	return -1
}

func findItem(walk direction) func(call) value {
	return func(c call) value {
		if i := c.firstWhere(true, walk); i >= 0 {
			return c.list()[i]
		}
		return nil
	}
}

func findIndex(walk direction) func(call) value {
	return func(c call) value { return integer(c.firstWhere(true, walk)) }
}

func sum(c call) value {
	total := integer(0)
	for i, item := range c.list() {
		total = c.calculate(c.name, exact.Add, total, c.visit(i, item))
	}
	return total
}

func groupBy(c call) value {
	groups := new(object)
	for i, item := range c.list() {
		name := c.plainText(c.visit(i, item))
		group, _ := groups.get(name).(list)
		c.set(groups, name, append(group, item))
	}
	return groups
}

// reduce starts from the first item if it is given no initial value.
func reduce(c call) value {
	items := c.list()
	result, start := items.item(0), 1
	if len(c.args) > 1 {
		result, start = c.args[1], 0
	}
	outer := c.acc
	for i := start; i < len(items); i++ {
		c.acc = result
		result = c.visit(i, items[i])
	}
	c.acc = outer
	return result
}
