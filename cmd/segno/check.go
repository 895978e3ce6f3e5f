package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/flow"
	"github.com/segno-flow/segno/internal/render"
)

type checkCommand struct {
	Paths []string `arg:"" name:"path" help:"A flow file, or a folder with files named *.flow or *.flow.json."`
	JSON  bool     `help:"Print the results as JSON."`
}

func (*checkCommand) Help() string {
	return `It needs no server. A file whose name ends in .json holds a flow's JSON form. The exit status is 1 if
there is any problem.

Example:

	segno check examples/cafe`
}

type checkedFile struct {
	File     string           `json:"file"`
	Flow     string           `json:"flow,omitzero"`
	Problems []checkedProblem `json:"problems"`
}

type checkedProblem struct {
	Line    int    `json:"line,omitzero"`
	Column  int    `json:"column,omitzero"`
	Message string `json:"message"`
	Hint    string `json:"hint,omitzero"`
}

func (c *checkCommand) Run(context.Context) error {
	var result struct {
		Files []checkedFile `json:"files"`
	}
	failed := 0
	for _, path := range c.Paths {
		for _, compiled := range compileFlows(path) {
			result.Files = append(result.Files, compiled.checked())
			if compiled.err != nil {
				failed++
			}
			if !c.JSON {
				compiled.print()
			}
		}
	}
	if c.JSON {
		if err := render.JSON(os.Stdout, result); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d files did not pass", failed, len(result.Files))
	}
	return nil
}

// compiledFlow is a file with its plan, or with the reason why it has none.
type compiledFlow struct {
	file string
	plan *flow.Plan
	err  error
}

func (c compiledFlow) print() {
	if c.err != nil {
		fmt.Fprintf(os.Stderr, "%s\n\n", render.Lines(c.err.Error()))
	} else {
		fmt.Printf("%s: flow %s is ok\n", render.Line(c.file), c.plan.Flow.Name)
	}
}

func (c compiledFlow) checked() checkedFile {
	file := checkedFile{File: c.file}
	problems, located := errors.AsType[flow.Problems](c.err)
	if c.err == nil {
		file.Flow = c.plan.Flow.Name
	} else if !located {
		problems = flow.Problems{{Message: c.err.Error()}}
	}
	for _, p := range problems {
		file.Problems = append(file.Problems, checkedProblem{p.Pos.Line, p.Pos.Column, p.Message, p.Hint})
	}
	return file
}

// compileFlows compiles the files that a path means to deploy.
func compileFlows(path string) (flows []compiledFlow) {
	files, err := client.ReadFiles(path)
	if err != nil {
		return []compiledFlow{{file: path, err: err}}
	}
	for _, file := range files {
		compiled := compiledFlow{file: file.File}
		var f *flow.Flow
		if f, compiled.err = client.Parse(file); compiled.err == nil {
			compiled.plan, compiled.err = flow.Compile(f)
		}
		flows = append(flows, compiled)
	}
	return flows
}
