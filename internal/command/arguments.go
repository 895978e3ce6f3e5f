package command

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// Placeholders stand only for paths that the worker chooses. No value of the input ever becomes an argument, where a
// program could take it for an option, or a shell for code.
var (
	placeholder = regexp.MustCompile(`\{\{(?:input|file|output)(?:[.:][^{}]*)?\}\}`)
	wellFormed  = regexp.MustCompile(`^(?:input|file(?::[^.]+(?:\.[^.]+)*)?|output(?:\.\w+)*)$`)
)

type arguments struct {
	words  []string
	output string // the name of the file that {{output}} stands for
}

func parseArguments(words []string) (arguments, error) {
	parsed := arguments{words: words}
	for _, word := range words {
		for _, found := range placeholder.FindAllString(word, -1) {
			name := strings.Trim(found, "{}")
			if !wellFormed.MatchString(name) {
				return parsed, fmt.Errorf("%s is not a placeholder: write {{input}}, {{file}}, {{file:FIELD.FIELD}}, {{output}} or {{output.EXTENSION}}", found)
			}
			if !strings.HasPrefix(name, "output") {
				continue
			}
			if parsed.output != "" && parsed.output != name {
				return parsed, fmt.Errorf("a task has one output, but the arguments have {{%s}} and %s", parsed.output, found)
			}
			parsed.output = name
		}
	}
	return parsed, nil
}

func (a *attempt) expandArguments(ctx context.Context) ([]string, error) {
	args := []string{a.config.Args[0]}
	for _, word := range a.arguments.words {
		expanded, err := a.expand(ctx, word)
		if err != nil {
			return nil, err
		}
		args = append(args, expanded...)
	}
	return args, nil
}

// expand gives one argument, or one for each file where a placeholder is the whole word.
func (a *attempt) expand(ctx context.Context, word string) ([]string, error) {
	var expanded strings.Builder
	done := 0
	for _, span := range placeholder.FindAllStringIndex(word, -1) {
		found := word[span[0]:span[1]]
		paths, err := a.pathsFor(ctx, strings.Trim(found, "{}"), found == word)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", found, err)
		}
		if found == word {
			return paths, nil
		}
		expanded.WriteString(word[done:span[0]] + paths[0])
		done = span[1]
	}
	return []string{expanded.String() + word[done:]}, nil
}

func (a *attempt) pathsFor(ctx context.Context, name string, listAllowed bool) ([]string, error) {
	switch kind, field, _ := strings.Cut(name, ":"); kind {
	case "file":
		return a.fetchField(ctx, field, listAllowed)
	case "input":
		path, err := a.files.write("input.json", jsonLine(a.claim.Input))
		return []string{path}, err
	default:
		path, err := a.files.path(name)
		return []string{path}, err
	}
}
