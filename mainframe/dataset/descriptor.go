package dataset

import "encoding/binary"

// RDW is a way to write the 4-byte words that give the lengths of records and blocks.
type RDW string

// z/OS counts the word's own four bytes. The exclusive variants, which transfer tools write, don't.
const (
	IBM         RDW = "ibm"
	BEExclusive RDW = "be-exclusive"
	LE          RDW = "le"
	LEExclusive RDW = "le-exclusive"
)

var variants = []RDW{IBM, BEExclusive, LE, LEExclusive}

const wordSize = 4

// The two bits of a segment descriptor. A whole record has neither.
const (
	moreFollow  = 1
	someBefore  = 2
	segmentBits = moreFollow | someBefore
)

func (v RDW) littleEndian() bool { return v == LE || v == LEExclusive }

func (v RDW) counted() int {
	if v == BEExclusive || v == LEExclusive {
		return 0
	}
	return wordSize
}

// record returns the number of bytes after the word. A little-endian length may be in either half.
func (v RDW) record(word []byte) (length int, segment byte, valid bool) {
	if v.littleEndian() {
		low, high := int(binary.LittleEndian.Uint16(word)), int(binary.LittleEndian.Uint16(word[2:]))
		length = low + high - v.counted()
		return length, 0, length >= 0 && (low == 0 || high == 0)
	}
	length = int(binary.BigEndian.Uint16(word)) - v.counted()
	return length, word[2], length >= 0 && word[2]&^segmentBits == 0 && word[3] == 0
}

// block also reads the extended form, for blocks above 32,760 bytes.
func (v RDW) block(word []byte) (length int, valid bool) {
	const extended = 1 << 31
	if whole := binary.BigEndian.Uint32(word); v.counted() > 0 && !v.littleEndian() && whole&extended != 0 {
		length = int(whole&^extended) - wordSize
		return length, length >= wordSize && length <= maxLength
	}
	length, segment, valid := v.record(word)
	return length, valid && segment == 0 && length >= wordSize
}

func (v RDW) append(dst []byte, length int, segment byte) []byte {
	n := uint16(length + v.counted())
	if v.littleEndian() {
		return binary.LittleEndian.AppendUint16(append(dst, 0, 0), n)
	}
	return append(binary.BigEndian.AppendUint16(dst, n), segment, 0)
}
