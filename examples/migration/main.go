// Command migration generates a financial firm's four files, migrates them, mends the rejected packages and prints the
// audit.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/segno-flow/segno/examples/migration/firm"
	"github.com/segno-flow/segno/migration"
	"github.com/segno-flow/segno/migration/audit"
)

//go:embed plan.yaml schema.sql *.cpy
var example embed.FS

func main() {
	var f firm.Firm
	flag.IntVar(&f.Persons, "persons", 20_000, "how many persons to generate; each has about 2.5 accounts")
	flag.Uint64Var(&f.Seed, "seed", 1, "the same seed gives the same files")
	flag.Float64Var(&f.Dirt, "dirt", 0.01, "the share of circles of eight persons that have a faulty record")
	folder := flag.String("dir", "", "a folder for the files, which is kept; by default a temporary one")
	generate := flag.Bool("generate", false, "only generate the files, into -dir")
	flag.Parse()
	log.SetFlags(0)
	if err := run(f, *folder, *generate); err != nil {
		log.Fatal(err)
	}
}

func run(f firm.Firm, folder string, onlyGenerate bool) (err error) {
	if f.Persons < 1 || f.Persons > 800_000_000 || onlyGenerate && folder == "" {
		return errors.New("-persons is from 1 to 800 million, and -generate needs -dir")
	}
	if folder == "" {
		if folder, err = os.MkdirTemp("", "segno-firm-"); err != nil {
			return err
		}
		defer os.RemoveAll(folder)
	}
	if err := f.Write(folder, example); err != nil || onlyGenerate {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	m, err := migration.Load(filepath.Join(folder, "plan.yaml"), migration.Options{Target: filepath.Join(folder, "firm.db")})
	if err != nil {
		return err
	}
	report, err := m.Run(ctx)
	if err != nil {
		return err
	}
	fmt.Printf("The first run rejected %d of %d packages:\n%s\n", report.Rejected, report.Packages, audit.CausesText(report.Causes))
	corrections, err := migration.ReadCorrections(filepath.Join(folder, "corrections.yaml"))
	if err != nil {
		return err
	}
	if report, err = m.Retry(ctx, corrections); err != nil {
		return err
	}
	if fmt.Print(report.Text()); !report.OK {
		return errors.New("the audit has findings")
	}
	return nil
}
