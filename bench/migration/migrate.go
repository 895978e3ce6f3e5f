//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"

	"github.com/segno-flow/segno/bench/internal/process"
	"github.com/segno-flow/segno/migration"
	"github.com/segno-flow/segno/migration/audit"
)

type migrated struct {
	process.Usage
	persons, records, rows int64
}

// migrate times a whole process, with a new migration database in a folder. The faulty records make it exit with 1.
func (b *bench) migrate(data, location string) (m migrated, err error) {
	work := filepath.Join(b.dir, "work")
	defer os.RemoveAll(work)
	var output bytes.Buffer
	command := exec.Command(b.segno, "migrate", "run", filepath.Join(data, "plan.yaml"), "--work", work, "--json")
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "SEGNO_MIGRATE_TARGET="+location), &output, os.Stderr
	if !*full {
		command.Args = append(command.Args, "--quiet")
	}
	m.Usage, err = process.Measure(command)
	var report audit.Report
	if json.Unmarshal(output.Bytes(), &report) != nil {
		return m, fmt.Errorf("segno gave no report: %w", err)
	}
	for _, s := range report.Sources {
		m.records += s.Read
	}
	for _, t := range report.Tables {
		m.rows += t.Found
	}
	m.persons = report.Sources[0].Read
	return m, check(&report)
}

// check allows only the finding that some packages are rejected.
func check(report *audit.Report) error {
	if int64(len(report.Findings)) > min(1, report.Rejected) || report.Rejected > report.Packages/100+10 {
		return fmt.Errorf("the audit has findings: %q", report.Findings)
	}
	return nil
}

func (b *bench) profile(ctx context.Context, t target, data string) error {
	debug.SetGCPercent(200) // as segno migrate does
	out, err := os.Create(*profile)
	if err != nil {
		return err
	}
	defer out.Close()
	return t.withEmpty(ctx, data, func(location string) error {
		m, err := migration.Load(filepath.Join(data, "plan.yaml"), migration.Options{Target: location, Work: filepath.Join(b.dir, t.String())})
		if err == nil {
			err = pprof.StartCPUProfile(out)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
		report, err := m.Run(ctx)
		if err != nil {
			return err
		}
		return check(report)
	})
}
