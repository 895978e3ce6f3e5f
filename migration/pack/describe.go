package pack

import (
	"bytes"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/plan"
)

// Describe returns a copy of the record for people to read, however damaged it is.
func (r *Record) Describe(fate audit.Fate) audit.Record {
	return audit.Record{
		Source: r.Source.Name, Number: r.Number, Key: r.KeyText(), Fate: fate,
		Fields: appendValue(nil, r.Fields.Root()), Data: bytes.Clone(r.Data),
	}
}

func appendValue(dst []byte, v mainframe.Value) []byte {
	switch f := v.Field(); {
	case v.IsNull():
		return append(dst, "null"...)
	case v.IsTable():
		dst = append(dst, '[')
		for i := range v.Len() {
			dst = append(appendValue(dst, v.Entry(i)), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case f.Item.Kind == copybook.Group:
		for i, member := range f.Members {
			dst, _ = jsontext.AppendQuote(append(dst, "{,"[min(i, 1)]), plan.NameOf(member.Name))
			dst = appendValue(append(dst, ':'), v.Member(i))
		}
		return append(dst, '}')
	}
	text, err := v.AppendText(nil)
	switch {
	case err != nil:
		return fmt.Appendf(dst, `{"invalid":"%X"}`, v.Bytes())
	case v.Field().Item.Kind.Numeric():
		return append(dst, text...)
	}
	dst, _ = jsontext.AppendQuote(dst, text) // it is UTF-8
	return dst
}
