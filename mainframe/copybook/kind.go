package copybook

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"strings"
)

// classify gives each item its kind, and each elementary item its size.
func (it *Item) classify(opts Options) error {
	it.inherit()
	for _, child := range it.Children {
		if err := child.classify(opts); err != nil {
			return err
		}
	}
	switch {
	case len(it.Children) > 0:
		return nil
	case it.Picture == "" || it.Usage == "COMP-1" || it.Usage == "COMP-2":
		return it.classifyByUsage()
	}
	p, err := expandPicture(it.Picture)
	if err == nil {
		err = it.classifyByPicture(p, opts)
	}
	if err != nil {
		return it.clauses.picture.pos.errorf("picture %.40s of %s: %v", it.Picture, it, err)
	}
	return nil
}

func (it *Item) inherit() {
	group := it.Parent
	if group == nil {
		return
	}
	if !strings.ContainsAny(it.Picture, "AX") || group.Usage == "COMP-X" || group.Usage == "COMP-5" { // else it can only be text
		it.Usage = cmp.Or(it.Usage, group.Usage)
	}
	it.clauses.sync = it.clauses.sync || group.clauses.sync
	// A group's SIGN clause reaches only the pictures that have an S.
	if !it.clauses.sign && group.clauses.sign && (it.Picture == "" || it.Picture[0] == 'S') {
		it.clauses.sign, it.SignLeading, it.SignSeparate = true, group.SignLeading, group.SignSeparate
	}
}

func (it *Item) classifyByUsage() error {
	switch it.Usage {
	case "COMP-1":
		it.Kind, it.Size = Float, 4
	case "COMP-2":
		it.Kind, it.Size = Float, 8
	case "INDEX", "POINTER":
		it.Kind, it.Size, it.Digits = Binary, 4, 9
	case "PROCEDURE-POINTER":
		it.Kind, it.Size, it.Digits = Binary, 8, 18
	default:
		return it.Pos.errorf("%s has neither a picture nor items below it", it)
	}
	return nil
}

func (it *Item) classifyByPicture(p picture, opts Options) (err error) {
	switch {
	case p.only("1") && it.Usage == "BIT":
		return it.setBits(len(p))
	case p.only("1"):
		it.Kind, it.Size = Text, len(p)
	case p.only("X") && len(p) <= 8 && (it.Usage == "COMP-X" || it.Usage == "COMP-5"):
		it.Kind, it.Size, it.Digits = Binary, len(p), 2*len(p)
		return nil
	case p.only("U"):
		it.Kind, it.Size = UTF8, cmp.Or(it.clauses.byteLength, 4*len(p))
	case p.has("NG") && p.only("NGB0/"):
		it.Kind, it.Size = National, 2*len(p)
		if p.has("G") || it.Usage == "DISPLAY-1" || opts.DoubleByteN && it.Usage != "NATIONAL" {
			it.Kind = DoubleByte
		}
	case p.has("NGU1"), p.has("AX") && p.has("SVP"):
		return errors.New("it mixes symbols that don't go together")
	case p.has("AX") && strings.HasSuffix(string(p), "."):
		return errors.New("the entry ends with two periods, and the first would take a byte")
	case p.isText():
		it.Kind, it.Size = Text, len(p.mask())
	default:
		if opts.DecimalComma {
			p = p.swapPointAndComma()
		}
		if it.Digits, it.Scale, err = p.number(); err != nil {
			return err
		}
		return it.classifyNumber(p)
	}
	if strings.HasPrefix(it.Usage, "COMP") || it.Usage == "BIT" {
		return fmt.Errorf("text can't have the usage %s", it.Usage)
	}
	return nil
}

func (it *Item) setBits(width int) error {
	if width < 1 || width > 64 {
		return errors.New("a bit field has from 1 to 64 bits")
	}
	it.Kind, it.Digits = Bits, width
	return nil
}

func (it *Item) classifyNumber(p picture) error {
	it.Signed = p.has("S")
	switch it.Usage {
	case "", "DISPLAY", "NATIONAL":
		it.classifyDisplay(p)
		return nil
	case "COMP-3":
		it.Kind, it.Size = Packed, it.Digits/2+1
	case "COMP-6":
		it.Kind, it.Size = Packed, (it.Digits+1)/2
		if it.Signed { // compilers that have COMP-6 make this COMP-3
			it.Usage, it.Size = "COMP-3", it.Digits/2+1
		}
	case "COMP", "COMP-5", "COMP-9":
		it.Kind, it.Size = Binary, binarySize(it.Digits)
	case "COMP-X":
		it.Kind, it.Size = Binary, fewestBytes(it.Digits, it.Signed)
	default:
		return fmt.Errorf("a number can't have the usage %s", it.Usage)
	}
	it.SignLeading, it.SignSeparate = false, false
	if !p.only("S9VP") {
		return fmt.Errorf("an edited number can't have the usage %s", it.Usage)
	}
	return nil
}

func (it *Item) classifyDisplay(p picture) {
	it.Signed = it.Signed || it.clauses.sign
	mask := p.mask()
	if it.SignSeparate && it.SignLeading {
		mask = "+" + mask
	} else if it.SignSeparate {
		mask += "+"
	}
	it.Kind, it.Size = Zoned, len(mask)
	if it.Usage == "NATIONAL" {
		it.Size *= 2
	}
	if it.Usage == "NATIONAL" || !p.only("S9VP") {
		it.Kind, it.Mask = Edited, mask
		it.Signed = it.Signed || p.has("+-CD")
	}
}

func binarySize(digits int) int {
	switch {
	case digits <= 4:
		return 2
	case digits <= 9:
		return 4
	case digits <= 18:
		return 8
	}
	return fewestBytes(digits, true)
}

func fewestBytes(digits int, signed bool) int {
	bits := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil).BitLen()
	if signed {
		bits++
	}
	return (bits + 7) / 8
}
