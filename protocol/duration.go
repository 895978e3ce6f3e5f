package protocol

import "time"

// Duration is a [time.Duration] that is written as "30s" on the wire.
type Duration time.Duration

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil || parsed < 0 {
		return Errorf(Invalid, "%.40q is not a duration: write it like 500ms, 30s or 5m", text)
	}
	*d = Duration(parsed)
	return nil
}
