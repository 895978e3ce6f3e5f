package workdb

import (
	"bytes"
	"sync"

	"github.com/klauspost/compress/s2"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// compress returns no more memory than the result takes, since a change holds many blocks.
func compress(data []byte) []byte {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = s2.Encode((*buffer)[:cap(*buffer)], data)
	return bytes.Clone(*buffer)
}
