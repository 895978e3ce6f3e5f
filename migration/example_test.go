package migration_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/segno-flow/segno/formula"
	"github.com/segno-flow/segno/migration"
)

func Example() {
	folder, err := os.MkdirTemp("", "migration")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(folder)

	// The plan has the column `words: countWords(shop)`. A Go function gets a record, and may follow its links.
	countWords := formula.Function{Parameters: "shop", Call: func(_ formula.Scope, args []formula.Value) (formula.Value, error) {
		field, err := args[0].Field("NAME")
		name, _ := field.Text()
		return formula.Decimal(int64(len(strings.Fields(name))), 0), err
	}}
	m, err := migration.Load("testdata/shops.yaml", migration.Options{
		Target:    "jsonl:" + filepath.Join(folder, "out"),
		Work:      filepath.Join(folder, "work"),
		Functions: map[string]formula.Function{"countWords": countWords},
	})
	if err != nil {
		log.Panic(err)
	}
	report, err := m.Run(context.Background())
	if err != nil {
		log.Panic(err)
	}
	shop, err := m.Show(context.Background(), "shop:2")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(report.OK, report.Sources[0].Migrated, shop.Rows[0].Values)
	// Output: true 2 {"id":2,"words":3}
}
