package formula

import (
	"slices"
	"unicode/utf8"
)

func length(c call) value {
	switch v := c.open(c.args[0]).(type) {
	case string:
		c.spendBytes(len(v))
		return integer(utf8.RuneCountInString(v))
	case list:
		return integer(len(v))
	case *object:
		return integer(len(v.fields))
	}
	c.mismatch(c.name, "a text, a list or an object", c.args[0])
	return nil
}

func concat(c call) value {
	var all list
	for _, part := range c.args {
		all = append(all, c.items(c.name, part)...)
	}
	return all
}

func (r *evaluation) flatten(flat, items list, depth int) list {
	depth = r.descend(depth)
	for _, item := range items {
		if inner, ok := r.open(item).(list); ok {
			flat = r.flatten(flat, r.items("flatten", inner), depth)
		} else {
			flat = append(flat, item)
		}
	}
	return flat
}

func reverse(c call) value {
	items := slices.Clone(c.items(c.name, c.args[0]))
	slices.Reverse(items)
	return items
}

func unique(c call) value {
	var kept list
	var key []byte
	seen := map[string]bool{}
	for _, item := range c.items(c.name, c.args[0]) {
		c.spend(4)
		if key = c.identity(key[:0], item, 0); !seen[string(key)] {
			seen[string(key)] = true
			kept = append(kept, item)
		}
	}
	return kept
}

// sorted serves sort and sortBy. It is stable in both directions.
func sorted(c call) value {
	sign := 1
	switch order := c.textOr(1, "asc"); order {
	case "asc":
	case "desc":
		sign = -1
	default:
		c.mismatch(c.name, `the order "asc" or "desc"`, order)
	}
	items, keys := c.list(), c.results()
	positions := make([]int, len(items))
	for i := range positions {
		positions[i] = i
	}
	slices.SortFunc(positions, func(a, b int) int {
		if order := c.compare(c.name, keys[a], keys[b]); order != 0 {
			return sign * order
		}
		return a - b
	})
	result := make(list, len(items))
	for i, position := range positions {
		result[i] = items[position]
	}
	return result
}

// extreme makes min and max, which take one list or several values.
func extreme(sign int) func(call) value {
	return func(c call) value {
		candidates := c.args
		if len(candidates) == 1 {
			candidates = c.items(c.name, c.args[0])
		}
		best := candidates.item(0)
		for _, candidate := range candidates {
			if c.compare(c.name, candidate, best) == sign {
				best = candidate
			}
		}
		return best
	}
}

func mean(c call) value {
	if len(c.list()) == 0 {
		return nil
	}
	return c.divide(sum(c), integer(len(c.list())))
}

func eachField(part func(field) value) func(call) value {
	return func(c call) value {
		fields := as[*object](c.evaluation, c.name, c.args[0]).fields
		c.spend(2 * len(fields))
		parts := make(list, len(fields))
		for i, f := range fields {
			parts[i] = part(f)
		}
		return parts
	}
}

func fromPairs(c call) value {
	o := new(object)
	for _, item := range c.items(c.name, c.args[0]) {
		pair, _ := c.open(item).(list)
		if len(pair) != 2 {
			c.mismatch(c.name, "items of the form [name, value]", item)
		}
		c.set(o, as[string](c.evaluation, "a field's name", pair[0]), pair[1])
	}
	return o
}

func merge(c call) value {
	merged := new(object)
	for _, part := range c.args {
		for _, f := range as[*object](c.evaluation, c.name, part).fields {
			c.set(merged, f.name, f.value)
		}
	}
	return merged
}
