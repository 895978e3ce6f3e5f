package mainframe

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/segno-flow/segno/mainframe/copybook"
)

// SetJSON resets the Builder, and fills it from an object such as Record.AppendJSON writes.
func (b *Builder) SetJSON(object []byte) error {
	b.Reset()
	passes := 1
	if b.layout.hasViews {
		passes = 2 // the padding of a text view may have overwritten a number's last bytes
	}
	for range passes {
		if err := b.setJSON(b.layout.root, object, nil, false); err != nil {
			return err
		}
	}
	return nil
}

func (b *Builder) setJSON(f *Field, value json.RawMessage, indexes []int, table bool) (err error) {
	var entries []json.RawMessage
	var members map[string]json.RawMessage
	text := string(value)
	switch {
	case text == "null":
		return nil
	case table:
		err = json.Unmarshal(value, &entries)
	case f.kind == copybook.Group:
		err = json.Unmarshal(value, &members)
	case !f.kind.Numeric():
		err = json.Unmarshal(value, &text)
	}
	if err != nil {
		return fmt.Errorf("the value of %s: %w", cmp.Or(f.Path(), "the record"), err)
	}
	if !table && f.kind != copybook.Group {
		return b.change(f, text, indexes)
	}
	for i, entry := range entries {
		if err := b.setJSON(f, entry, append(indexes, i), false); err != nil {
			return err
		}
	}
	return b.setMembers(f, members, indexes)
}

func (b *Builder) setMembers(group *Field, members map[string]json.RawMessage, indexes []int) error {
	for _, f := range group.Members {
		if value, ok := members[f.Name]; ok {
			if err := b.setJSON(f, value, indexes, f.table); err != nil {
				return err
			}
			delete(members, f.Name)
		}
	}
	for name := range members {
		return fmt.Errorf("%s has no field %q", cmp.Or(group.Path(), "the record"), name)
	}
	return nil
}

// change leaves bytes alone that already have the value, because another view may need them as they are.
func (b *Builder) change(f *Field, value string, indexes []int) error {
	if data, bit, err := b.locate(f, indexes); err == nil {
		if now, cause := f.appendText(nil, data, bit); cause == nil && string(now) == value {
			return nil
		}
	}
	return b.Set(f, value, indexes...)
}
