package protocol

import "strconv"

// Shards is the number of parts that runs are spread over. One node owns each.
const Shards = 256

// RunID identifies a run: a sequence number above the eight bits of its shard. It is a string on the wire.
type RunID int64

// ParseRunID reads what [RunID.String] wrote.
func ParseRunID(text string) (RunID, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil || id <= 0 {
		return 0, Errorf(NotFound, "there is no run %.40q: a run's id is a number", text)
	}
	return RunID(id), nil
}

// Shard returns the shard that holds the run.
func (id RunID) Shard() uint8 { return uint8(id) }

func (id RunID) String() string { return strconv.FormatInt(int64(id), 10) }

// AppendText implements [encoding.TextAppender].
func (id RunID) AppendText(b []byte) ([]byte, error) { return strconv.AppendInt(b, int64(id), 10), nil }

// MarshalText implements [encoding.TextMarshaler].
func (id RunID) MarshalText() ([]byte, error) { return id.AppendText(nil) }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *RunID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseRunID(string(text))
	return err
}
