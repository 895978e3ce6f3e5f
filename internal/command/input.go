package command

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/segno-flow/segno/protocol"
)

func (a *attempt) stdin(ctx context.Context) (io.Reader, error) {
	switch input := a.claim.Input; a.config.Stdin {
	case Text:
		var text string
		if input.Kind() != '"' || json.Unmarshal(input, &text) != nil {
			return nil, invalidInput("--stdin text needs a string as the input, not %s", excerpt(input))
		}
		return strings.NewReader(text), nil
	case File:
		paths, err := a.fetchField(ctx, "", false)
		if err != nil {
			return nil, err
		}
		return a.files.open(paths[0])
	case Paths:
		local, err := a.localise(ctx, jsonLine(input))
		return bytes.NewReader(local), err
	default:
		return bytes.NewReader(jsonLine(input)), nil
	}
}

// jsonLine writes a payload as one whole line, which is what read and wc expect.
func jsonLine(payload protocol.JSON) []byte {
	line := payload.Clone()
	if line.Compact() != nil { // only an empty payload is not valid
		line = protocol.JSON("null")
	}
	return append(line, '\n')
}

func excerpt(payload protocol.JSON) string {
	line := bytes.TrimSpace(jsonLine(payload))
	if len(line) > 100 {
		return string(line[:100]) + "..."
	}
	return string(line)
}

// fetchField fetches the files that a part of the input refers to. The field has dots between names and positions.
func (a *attempt) fetchField(ctx context.Context, field string, listAllowed bool) (paths []string, err error) {
	value, found := lookUp(a.claim.Input, field)
	if !found {
		return nil, invalidInput("the input has no %s: it is %s", field, excerpt(a.claim.Input))
	}
	items := []protocol.JSON{value}
	if listAllowed && value.Kind() == '[' {
		if err := json.Unmarshal(value, &items); err != nil {
			return nil, err
		}
	}
	for _, item := range items {
		ref, ok := reference(item)
		if !ok {
			return nil, invalidInput(`a reference to a stored file, "sha256:...", is needed in place of %s`, excerpt(item))
		}
		path, err := a.files.fetch(ctx, ref)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}

func lookUp(value protocol.JSON, field string) (_ protocol.JSON, found bool) {
	for step := range strings.FieldsFuncSeq(field, func(r rune) bool { return r == '.' }) {
		var members map[string]protocol.JSON
		var items []protocol.JSON
		if json.Unmarshal(value, &members) == nil && members[step] != nil {
			value = members[step]
		} else if at, err := strconv.ParseUint(step, 10, 31); err == nil && json.Unmarshal(value, &items) == nil && int(at) < len(items) {
			value = items[at]
		} else {
			return nil, false
		}
	}
	return value, true
}

func reference(value protocol.JSON) (ref protocol.DataRef, ok bool) {
	ok = value.Kind() == '"' && json.Unmarshal(value, &ref) == nil
	return ref, ok
}

// localise puts the path of a local copy in the place of each value that is a reference.
func (a *attempt) localise(ctx context.Context, input []byte) ([]byte, error) {
	var local bytes.Buffer
	in, out := jsontext.NewDecoder(bytes.NewReader(input)), jsontext.NewEncoder(&local, jsontext.PreserveRawStrings(true))
	for {
		token, err := in.ReadToken()
		if errors.Is(err, io.EOF) {
			return local.Bytes(), nil
		}
		if err == nil && token.Kind() == '"' && !justReadName(in) {
			token, err = a.localToken(ctx, token)
		}
		if err == nil {
			err = out.WriteToken(token)
		}
		if err != nil {
			return nil, err
		}
	}
}

func justReadName(in *jsontext.Decoder) bool {
	kind, tokens := in.StackIndex(in.StackDepth())
	return kind == '{' && tokens%2 == 1
}

func (a *attempt) localToken(ctx context.Context, text jsontext.Token) (jsontext.Token, error) {
	if ref, err := protocol.ParseDataRef(text.String()); err == nil {
		path, err := a.files.fetch(ctx, ref)
		return jsontext.String(path), err
	}
	return text, nil
}
