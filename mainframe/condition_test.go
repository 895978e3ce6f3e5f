package mainframe_test

import (
	"testing"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

func TestAConditionFollowsAnOverwrittenValue(t *testing.T) {
	book, err := copybook.Parse("a.cpy", "05 AGE PIC 999 COMP-3. 88 MINOR VALUE 0 THRU 17. 05 TAIL PIC X.", copybook.Options{})
	if err != nil {
		t.Fatal(err)
	}
	layout, _ := mainframe.NewLayout(book, mainframe.Options{})
	age, _ := layout.Field("AGE")
	conditions, err := age.Conditions()
	if err != nil || len(conditions) != 1 {
		t.Fatal(conditions, err)
	}
	record, data := layout.NewRecord(), []byte{0xAB, 0xCD, 0xC1}
	if err := record.Load(dataset.Record{Data: data}); err != nil {
		t.Fatal(err)
	}
	for value, want := range map[string]bool{"17": true, "18": false} {
		if err := record.Get(age).Overwrite(value); err != nil || conditions[0].Holds(record.Get(age)) != want || data[2] != 0xC1 {
			t.Errorf("at %s: %X, %v", value, data, err)
		}
	}
	if err := record.Get(age).Overwrite("1000"); err == nil {
		t.Error("a number that doesn't fit was taken")
	}
}
