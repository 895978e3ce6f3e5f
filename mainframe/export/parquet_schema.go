package export

import (
	"math"
	"reflect"

	"github.com/parquet-go/parquet-go"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
)

type storage uint8

const (
	asText storage = iota
	asDouble
	asInt32
	asInt64
	asInt128
)

// A shred says where a field's values go among the file's columns.
type shred struct {
	members  []*shred
	from, to int // the columns at or below it
	storage  storage
	scale    int
}

// newShred returns a node for one value of f. Every value is optional, and a table is a LIST of them.
func newShred(f *mainframe.Field, column int) (*shred, parquet.Node) {
	s := &shred{from: column, to: column}
	if f.Item.Kind != copybook.Group {
		s.to++
		return s, s.leaf(f)
	}
	group := orderedGroup{Group: parquet.Group{}}
	for _, member := range f.Members {
		below, node := newShred(member, s.to)
		if node = parquet.Optional(node); member.Item.Occurs != nil {
			node = parquet.Optional(parquet.List(node))
		}
		s.members, s.to = append(s.members, below), below.to
		group.Group[member.Name], group.fields = node, append(group.fields, namedNode{node, member.Name})
	}
	return s, group
}

// leaf falls back to text for a number that no Parquet type holds exactly.
func (s *shred) leaf(f *mainframe.Field) parquet.Node {
	it := f.Item
	s.scale = max(it.Scale, 0)
	switch precision := precisionOf(it); {
	case f.FitsFloat64():
		s.storage = asDouble
		return parquet.Leaf(parquet.DoubleType)
	case !it.Kind.Numeric() || it.Kind == copybook.Float || precision > copybook.MaxDigits:
		return parquet.String()
	case s.scale == 0 && precision <= 9:
		s.storage = asInt32
		return parquet.Int(32)
	case s.scale == 0 && precision <= 18, it.Scale == 0 && it.Kind == copybook.Binary && it.Size == 8 && it.Signed:
		s.storage = asInt64
		return parquet.Int(64)
	case precision <= 9:
		s.storage = asInt32
		return parquet.Decimal(s.scale, precision, parquet.Int32Type)
	case precision <= 18:
		s.storage = asInt64
		return parquet.Decimal(s.scale, precision, parquet.Int64Type)
	default:
		s.storage = asInt128
		return parquet.Decimal(s.scale, precision, parquet.FixedLenByteArrayType(16))
	}
}

// precisionOf allows for binary fields, which can hold more than their pictures say.
func precisionOf(it *copybook.Item) int {
	digitsOf := func(bits int) int { return min(int(float64(bits)*math.Log10(2))+1, copybook.MaxDigits) }
	digits := it.Digits
	switch it.Kind {
	case copybook.Binary:
		digits = digitsOf(8 * it.Size)
	case copybook.Bits:
		digits = digitsOf(it.Digits)
	}
	return max(digits-min(it.Scale, 0), it.Scale)
}

// orderedGroup keeps the copybook's order, where parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

type namedNode struct {
	parquet.Node
	name string
}

func (n namedNode) Name() string { return n.name }

func (n namedNode) Value(group reflect.Value) reflect.Value {
	return group.MapIndex(reflect.ValueOf(n.name))
}
