package engine

// line keeps items in the order in which they were last put at its end. The links are in the items, because
// container/list would allocate for each claim.
type line[T any, P interface {
	*T
	neighbours() *links[T]
}] struct{ first, last *T }

type links[T any] struct{ before, after *T }

func (l *links[T]) neighbours() *links[T] { return l }

func (l *line[T, P]) push(item *T) {
	*P(item).neighbours() = links[T]{before: l.last}
	if l.last != nil {
		P(l.last).neighbours().after = item
	} else {
		l.first = item
	}
	l.last = item
}

func (l *line[T, P]) remove(item *T) {
	around := P(item).neighbours()
	if around.after != nil {
		P(around.after).neighbours().before = around.before
	} else {
		l.last = around.before
	}
	if around.before != nil {
		P(around.before).neighbours().after = around.after
	} else {
		l.first = around.after
	}
	*around = links[T]{}
}

func (l *line[T, P]) moveToEnd(item *T) {
	if item != l.last {
		l.remove(item)
		l.push(item)
	}
}
