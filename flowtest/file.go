package flowtest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Extension ends the name of a test file.
const Extension = ".flowtest"

const maxFileSize = 16 << 20

// file is a test file as it was read.
type file struct {
	path    string
	flows   []string // files and folders
	prelude []step   // before each test
	tests   []test
}

type test struct {
	name, place string
	steps       []step
}

type step struct {
	place string
	do    func(*stage)
}

func readFile(path string) (*file, error) {
	source, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if len(text) > maxFileSize {
		return nil, fmt.Errorf("%s is larger than the %d MiB that it may have", path, maxFileSize>>20)
	}
	return parse(path, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
}

func parse(path, text string) (*file, error) {
	f, s := &file{path: path}, &scanner{file: path, text: text}
	for ; s.nextStatement(); s.endStatement() {
		place := s.place()
		switch verb := s.keyword(statements...); {
		case verb == "flows":
			for _, name := range s.words("a file or folder") {
				f.flows = append(f.flows, filepath.Join(filepath.Dir(path), name))
			}
		case verb == "test":
			name := strings.Join(s.words("the test's name"), " ")
			if slices.ContainsFunc(f.tests, func(t test) bool { return t.name == name }) {
				s.fail("an earlier test has this name")
			}
			f.tests = append(f.tests, test{name: name, place: place})
		case len(f.tests) == 0:
			f.prelude = append(f.prelude, step{place, s.statement(verb)})
		default:
			t := &f.tests[len(f.tests)-1]
			t.steps = append(t.steps, step{place, s.statement(verb)})
		}
	}
	if len(f.flows) == 0 {
		f.flows = []string{filepath.Dir(path)}
	}
	if s.err == nil && len(f.tests) == 0 {
		return nil, fmt.Errorf("%s has no test: begin one with a line like: test a loan is paid out", path)
	}
	return f, s.err
}
