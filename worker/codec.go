package worker

import (
	stdjson "encoding/json"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/segno-flow/segno/protocol"
)

// payloadOptions are the rules of encoding/json, which handlers' types are written for, on a faster decoder.
var payloadOptions = json.JoinOptions(
	jsonv1.DefaultOptionsV1(),
	jsonv1.ReportErrorsWithLegacySemantics(false),
	jsontext.EscapeForHTML(false),
	jsontext.EscapeForJS(false),
	json.WithMarshalers(json.MarshalToFunc(writeNumber)),
	json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFromFunc(readNumber), json.UnmarshalFromFunc(readAny))),
)

func writeNumber(out *jsontext.Encoder, number stdjson.Number) error {
	text, err := stdjson.Marshal(number)
	if err != nil {
		return err
	}
	return out.WriteValue(text)
}

func readNumber(in *jsontext.Decoder, number *stdjson.Number) error {
	if in.PeekKind() != '0' {
		return errors.ErrUnsupported
	}
	text, err := in.ReadValue()
	*number = stdjson.Number(text)
	return err
}

// readAny keeps a number away from float64.
func readAny(in *jsontext.Decoder, value *any) error {
	var number stdjson.Number
	if err := readNumber(in, &number); err != nil {
		return err
	}
	*value = number
	return nil
}

func unmarshal(payload protocol.JSON, into any) error {
	return json.Unmarshal(payload, into, payloadOptions)
}

func decode[In any](payload protocol.JSON) (In, error) {
	if len(payload) == 0 {
		payload = protocol.JSON("null")
	}
	if raw, ok := any(payload).(In); ok && isRaw[In]() {
		return raw, nil
	}
	var input In
	err := unmarshal(payload, &input)
	return input, err
}

func isRaw[T any]() bool {
	_, raw := any((*T)(nil)).(*protocol.JSON)
	return raw
}

func encode[Out any](output Out) (protocol.JSON, error) {
	if isRaw[Out]() {
		return any(output).(protocol.JSON), nil
	}
	payload, err := json.Marshal(output, payloadOptions)
	if err != nil {
		return nil, &protocol.Failure{Code: protocol.CodeInvalidOutput, Message: err.Error()}
	}
	return payload, nil
}
