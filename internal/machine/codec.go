package machine

import "encoding/binary"

// codec reads or writes records, so that one list of fields serves both ways. A record is a bit mask and then
// the fields that are not zero. A field that is added at the end reads as zero from older records.
type codec struct {
	data    []byte
	reading bool
	damaged bool
}

// record is a record under way.
type record struct {
	*codec
	mask, bit uint32
	at, width int // of the mask
}

func (c *codec) begin(maskBytes int) record {
	r := record{codec: c, bit: 1, at: len(c.data), width: maskBytes}
	if !c.reading {
		c.data = append(c.data, make([]byte, maskBytes)...)
		return r
	}
	for i, b := range c.take(uint64(maskBytes)) {
		r.mask |= uint32(b) << (8 * i)
	}
	return r
}

func (r *record) end() {
	if r.reading {
		r.damaged = r.damaged || r.mask >= r.bit // fields that this version doesn't know
		return
	}
	for i := range r.width {
		r.data[r.at+i] = byte(r.mask >> (8 * i))
	}
}

// next moves to the next field, and reports whether it is in the data.
func (r *record) next(nonzero bool) bool {
	if nonzero && !r.reading {
		r.mask |= r.bit
	}
	present := r.mask&r.bit != 0
	r.bit <<= 1
	return present
}

func (r *record) flag(f *bool) { *f = r.next(*f) }

type integer interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64 | ~int32 | ~int64 | ~int
}

func number[T integer](r *record, n *T) {
	if r.next(*n != 0) {
		bare(r.codec, n)
	}
}

// bare is a number that is always there, and has no bit in a mask.
func bare[T integer](c *codec, n *T) {
	if c.reading {
		*n = T(c.uvarint())
	} else {
		c.data = binary.AppendUvarint(c.data, uint64(*n))
	}
}

func text[T ~string | ~[]byte](r *record, s *T) {
	if !r.next(len(*s) > 0) {
		return
	}
	if r.reading {
		*s = T(r.take(r.uvarint()))
	} else {
		r.data = append(binary.AppendUvarint(r.data, uint64(len(*s))), *s...)
	}
}

func (c *codec) uvarint() uint64 {
	n, size := binary.Uvarint(c.data)
	if size <= 0 {
		c.damaged = true
		return 0
	}
	c.data = c.data[size:]
	return n
}

func (c *codec) take(size uint64) []byte {
	if size > uint64(len(c.data)) {
		c.damaged = true
		return nil
	}
	taken := c.data[:size:size]
	c.data = c.data[size:]
	return taken
}
