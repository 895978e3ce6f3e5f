package flowtest

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/segno-flow/segno/flow"
)

// Report is the outcome of test files.
type Report struct {
	Tests   []Result `json:"tests"`
	Untaken []Branch `json:"untaken"` // in the flows that some test ran

	Warnings []string `json:"warnings,omitzero"` // of subflows that are not under test
}

// Result is the outcome of one test.
type Result struct {
	Name    string `json:"name"`
	Place   string `json:"place"` // file:line of the statement that failed, or else of the test
	Failure string `json:"failure,omitzero"`
}

// Err returns the failures, or nil.
func (r *Report) Err() error {
	var failures []error
	for _, result := range r.Tests {
		if result.Failure != "" {
			failures = append(failures, fmt.Errorf("%s: %s: %s", result.Place, result.Name, result.Failure))
		}
	}
	return errors.Join(failures...)
}

// RunFiles runs the tests whose names contain only, in test files and in the *.flowtest files of folders. Its error
// is of a file that can't be read; failures are in the report.
func RunFiles(only string, paths ...string) (*Report, error) {
	files, err := readFiles(paths)
	if err != nil {
		return nil, err
	}
	report, all := &Report{}, &Suite{taken: map[way]bool{}}
	for _, f := range files {
		suite, err := Load(f.flows...)
		if err != nil {
			return nil, fmt.Errorf("the flows of %s: %w", f.path, err)
		}
		suite.taken, all.plans = all.taken, append(all.plans, suite.plans...)
		for _, problem := range suite.missingSubflows() {
			if warning := problem.String(); !slices.Contains(report.Warnings, warning) {
				report.Warnings = append(report.Warnings, warning)
			}
		}
		for _, t := range f.tests {
			if strings.Contains(t.name, only) {
				report.Tests = append(report.Tests, play(suite, t, slices.Concat(f.prelude, t.steps)))
			}
		}
	}
	if len(report.Tests) == 0 {
		return nil, fmt.Errorf("no test has %q in its name", only)
	}
	report.Untaken = all.Untaken()
	return report, nil
}

func (s *Suite) missingSubflows() (missing flow.Problems) {
	names := make([]string, len(s.plans))
	for i, plan := range s.plans {
		names[i] = plan.Flow.Name
	}
	for _, plan := range s.plans {
		missing = append(missing, plan.Flow.MissingSubflows(names, "among the flows under test")...)
	}
	return missing
}

func readFiles(paths []string) (files []*file, err error) {
	for _, root := range paths {
		before := len(files)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			switch hidden := err == nil && path != root && strings.HasPrefix(entry.Name(), "."); {
			case err != nil:
				return err
			case hidden && entry.IsDir():
				return fs.SkipDir
			case hidden || entry.IsDir() || !strings.EqualFold(filepath.Ext(path), Extension):
				return nil
			}
			f, err := readFile(path)
			files = append(files, f)
			return err
		})
		if err != nil {
			return nil, err
		} else if len(files) == before {
			return nil, fmt.Errorf("%s is no file named *%s, nor a folder with any", root, Extension)
		}
	}
	return files, nil
}

// stopper is a [T] that ends a test by a panic.
type stopper struct{ failure string }

func (*stopper) Helper() {}

func (s *stopper) Fatalf(format string, args ...any) {
	s.failure = fmt.Sprintf(format, args...)
	panic(s)
}

func play(suite *Suite, t test, steps []step) (result Result) {
	stop := &stopper{}
	result = Result{Name: t.name, Place: t.place}
	defer func() {
		if cause := recover(); cause != nil && cause != stop {
			panic(cause)
		}
		result.Failure = stop.failure
	}()
	at := &stage{World: suite.New(stop)}
	for _, step := range steps {
		result.Place = step.place
		step.do(at)
	}
	result.Place = t.place
	return result
}
