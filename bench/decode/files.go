//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
)

// A workload is a kind of file, and how many times as fast as iconv it must decode.
type workload struct {
	name     string
	copybook string
	target   float64
}

var workloads = []workload{{"text", textCopybook, 1.5}, {"packed", packedCopybook(), 2}}

// textCopybook is a card transaction of 350 bytes, mostly text.
const textCopybook = `
       01  PURCHASE.
           05  PURCHASE-ID             PIC X(16).
           05  PURCHASE-KIND-CD        PIC X(2).
           05  PURCHASE-CLASS          PIC 9(4).
           05  PURCHASE-CHANNEL        PIC X(10).
           05  PURCHASE-NOTE           PIC X(100).
           05  PURCHASE-SUM            PIC S9(9)V99.
           05  PURCHASE-SELLER-CODE    PIC 9(9).
           05  PURCHASE-SELLER-TITLE   PIC X(50).
           05  PURCHASE-SELLER-TOWN    PIC X(50).
           05  PURCHASE-SELLER-POST    PIC X(10).
           05  PURCHASE-CARD-NO        PIC X(16).
           05  PURCHASE-MADE-AT        PIC X(26).
           05  PURCHASE-PAID-AT        PIC X(26).
           05  FILLER                  PIC X(20).
`

// packedCopybook is a key and 30 packed amounts, 190 bytes in all.
func packedCopybook() string {
	text := "       01  BALANCES.\n           05  ACCOUNT PIC X(10).\n"
	for i := range 30 {
		text += fmt.Sprintf("           05  AMOUNT-%02d PIC S9(9)V99 COMP-3.\n", i+1)
	}
	return text
}

// generate writes a copybook and about size bytes of records, and returns how many those are.
func (w workload) generate(copybookPath, dataPath string, size int) (records int, err error) {
	if err := os.WriteFile(copybookPath, []byte(w.copybook), 0o600); err != nil {
		return 0, err
	}
	book, err := copybook.Load(copybookPath, copybook.Options{})
	if err != nil {
		return 0, err
	}
	layout, err := mainframe.NewLayout(book, mainframe.Options{})
	if err != nil {
		return 0, err
	}
	file, err := os.Create(dataPath)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	out, builder, random := bufio.NewWriter(file), layout.NewBuilder(), rand.New(rand.NewPCG(1, 2))
	var record []byte
	for ; records < size/layout.Size() && err == nil; records++ {
		for _, f := range layout.Root().Members {
			err = errors.Join(err, fill(builder, f, random))
		}
		if err == nil {
			record, err = builder.Append(record[:0])
		}
		if err == nil {
			_, err = out.Write(record)
		}
	}
	return records, errors.Join(err, out.Flush(), file.Sync())
}

var words = strings.Fields("amber birch copper delta ember fjord granite harbour indigo juniper kestrel larch meadow north")

// fill gives numbers every length and sign, fills short texts, and uses about a third of long ones.
func fill(builder *mainframe.Builder, f *mainframe.Field, random *rand.Rand) error {
	it := f.Item
	if it.Kind.Numeric() {
		limit := int64(10)
		for range random.IntN(it.Digits) {
			limit *= 10
		}
		n := random.Int64N(limit)
		if it.Signed && random.IntN(4) == 0 {
			n = -n
		}
		return builder.SetDecimal(f, mainframe.NewDecimal(n, it.Scale))
	}
	length := it.Size
	if length >= 50 {
		length = length/6 + random.IntN(length/3)
	}
	var text strings.Builder
	for text.Len() < length {
		text.WriteString(words[random.IntN(len(words))] + " ")
	}
	return builder.Set(f, text.String()[:length])
}
