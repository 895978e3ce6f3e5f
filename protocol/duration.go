package protocol

import (
	"time"

	"github.com/segno-flow/segno/internal/duration"
)

// Duration is a [time.Duration] that is written as "30s" on the wire. It reads days too, as in "1d12h".
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, ok := duration.Parse(string(text))
	if !ok {
		return Errorf(Invalid, "%.40q is not a duration: write it like 500ms, 30s, 5m or 14d", text)
	}
	*d = Duration(parsed)
	return nil
}
