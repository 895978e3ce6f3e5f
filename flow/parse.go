package flow

import (
	"fmt"
	"slices"
	"strings"
)

// Parse reads flow text. The file name is only for messages. Its error is [Problems].
//
// A flow that parses may still fail [Compile]. One that doesn't parse is checked as far as that makes sense, so
// that its author sees all problems at once.
func Parse(file string, source []byte) (*Flow, error) {
	r, err := newReader(file, source)
	if err != nil {
		return nil, err
	}
	p := &textReader{reader: r, names: map[string]bool{}, parser: parser{report: &r.report, cursor: newCursor(r.flow.Source)}}
	p.parser.advance()
	for p.parser.token.shape != endOfFile && !r.full() {
		p.statementOrHole()
	}
	if len(p.lost.lines) > 0 {
		r.incomplete = r.flow.Name == "" // perhaps it is no flow at all
		p.lost.chainLost = p.lost.chainLost || r.flow.Chain == nil
		p.lost.noteWords(r.flow.Source, p.names)
		r.holes = &p.lost
	}
	return r.result()
}

// textReader reads the statements of flow text.
type textReader struct {
	*reader
	parser    parser
	lost      holes
	names     map[string]bool // of the tasks so far
	declaring Task            // the name and kind of the task at hand, if any
}

// statementOrHole reads a statement. Of a declaration that it can't read, it keeps a task without options.
func (r *textReader) statementOrHole() {
	p, f := &r.parser, r.flow
	first, tasks := p.token, len(f.Tasks)
	r.incomplete, r.declaring = false, Task{}
	if r.statement(); !p.failed && !r.incomplete {
		return
	}
	declared := r.declaring.Name != ""
	if declared {
		f.Tasks = append(f.Tasks[:tasks], r.declaring)
	} else if !strings.HasPrefix(first.text, "config") {
		r.lost.chainLost = true
	}
	if p.failed {
		p.recover(first.pos, func(word token) bool { return declared && word.pos.Column == 1 && r.names[word.text] })
	}
	r.lost.lines = append(r.lost.lines, [2]int{first.pos.Line, p.lastLine})
}

var configurations = []string{"configureCheckpoints", "configureResetTasks", "configureNonResettableTasks", "configureOutput", "configureLabels", "configurePage"}

func startsStatement(word string) bool {
	return word == "flow" || isKind(word) || slices.Contains(configurations, word)
}

func (r *textReader) statement() {
	p := &r.parser
	if p.token.shape != word {
		hint := ""
		if p.token.shape == object && r.flow.Name == "" {
			hint = "a flow in JSON goes in a .json file, or is sent as application/json"
		} else if p.token.shape == '.' {
			hint = "a chain starts with a task, like first.next(second)"
		}
		p.expected("a declaration or the chain", hint)
		return
	}
	first := p.term(0)
	nameFollows := p.token.shape == word && p.token.pos.Line == first.pos.Line && !startsStatement(p.token.text) // after a misspelt kind
	isDeclaration := first.plain() && (first.text == "flow" || isKind(first.text) || nameFollows)
	switch {
	case p.failed:
	case isDeclaration:
		r.declaration(first.token)
	case slices.Contains(configurations, first.text) || first.called && len(first.methods) == 0 && strings.HasPrefix(first.text, "config"):
		r.configuration(&first)
	case r.flow.Chain != nil:
		hint := fmt.Sprintf("join it to the chain of line %d with .next(...)", r.flow.Chain[0].Pos.Line)
		r.lose(first.pos, hint, "a flow has one chain, but %s starts a second", first.token)
	default:
		r.flow.Chain = r.chain(&first)
	}
}

func (r *textReader) declaration(keyword token) {
	p := &r.parser
	if p.token.shape != word && p.token.shape != quoted {
		p.expected("a name after "+keyword.String(), "")
		return
	}
	if keyword.text == "flow" {
		if r.flow.Pos.Line != 0 {
			r.lose(keyword.pos, "give each flow a file of its own", "this file declares the flow %s already", brief(r.flow.Name))
		}
		name := p.advance()
		r.flow.Name, r.flow.Pos = name.text, name.pos
		return
	}
	if !strings.EqualFold(keyword.text, "flow") {
		r.declaring = Task{Name: p.token.text, Kind: KindWorker, Pos: p.token.pos}
		r.names[p.token.text] = true
	}
	if isKind(keyword.text) {
		r.declaring.Kind = Kind(keyword.text)
	}
	name := p.link(0)
	if p.failed {
		return
	}
	if name.optional {
		r.mismatch(&name, "the name of a task", "")
	}
	if strings.EqualFold(keyword.text, "flow") {
		r.lose(keyword.pos, "did you mean flow?", "%s is not a keyword", keyword)
	} else if kind, ok := r.kind(keyword); ok {
		r.task(name.token, kind, name.args)
	}
}

func (r *textReader) configuration(t *term) {
	if len(t.methods) > 0 {
		r.lose(t.methods[0].pos, "put it before the chain or after its end", "%s is not a step of the chain", t.text)
	}
	f := r.flow
	switch t.text {
	case "configureCheckpoints":
		r.apply(t.args, t.text, options{"": r.refsInto(&f.Checkpoints)})
	case "configureNonResettableTasks":
		r.apply(t.args, t.text, options{"": r.refsInto(&f.NonResettable)})
	case "configureResetTasks":
		r.resetRule(t.pos, t.text, t.args)
	case "configurePage":
		r.page(t.pos, t.text, t.args)
	case "configureLabels":
		r.labels(t.args)
	case "configureOutput":
		if f.Output != nil || len(t.args) != 1 {
			r.add(t.pos, "write it once, like configureOutput(`{id: order.id}`)", "a flow's output is one expression")
		}
		r.apply(t.args, t.text, options{"": r.expressionInto(&f.Output)})
	default:
		hint := r.suggest(t.text, slices.Values(configurations), "there are "+enumerate(configurations, "and"))
		r.add(t.pos, hint, "there is no %s", t.token)
	}
}
