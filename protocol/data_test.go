package protocol_test

import (
	"crypto/sha256"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

func TestAReferenceHasOneSpelling(t *testing.T) {
	const digits = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
	var ref protocol.DataRef
	if err := json.Unmarshal([]byte(`"sha256:`+digits+`"`), &ref); err != nil || ref != sha256.Sum256([]byte("abc")) {
		t.Errorf("read %v, %v", ref, err)
	}
	if text, err := json.Marshal(ref); err != nil || string(text) != `"sha256:`+digits+`"` {
		t.Errorf("wrote %s, %v", text, err)
	}
	for _, text := range []string{"", "sha256:", digits, "sha256:" + digits[2:], "sha256:" + digits + "00", "sha256:" + strings.ToUpper(digits), "sha256:../" + digits[3:]} {
		if _, err := protocol.ParseDataRef(text); !errors.Is(err, protocol.Invalid) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}
