package dispatch

import (
	"bytes"
	"context"

	"github.com/segno-flow/segno/protocol"
)

// A handler here returns one of these in place of an output. Neither is JSON, so no service's answer is taken for one.
var (
	// sent says that the request or message was taken, and the result comes later.
	sent = protocol.JSON("sent")
	// putDown reports nothing, for a server that is stopping. The claim ends with it, which uses up no retry.
	putDown = protocol.JSON("put down")
)

// ownSource gives those two their meaning, which keeps them out of the public worker.
type ownSource struct{ protocol.WorkSource }

func (s ownSource) Work(ctx context.Context, req protocol.WorkRequest) (*protocol.WorkResponse, error) {
	results := make([]protocol.Result, 0, len(req.Results))
	for _, result := range req.Results {
		if bytes.Equal(result.Output, sent) {
			results = append(results, protocol.Result{Token: result.Token, Sent: true})
		} else if !bytes.Equal(result.Output, putDown) {
			results = append(results, result)
		}
	}
	req.Results = results
	return s.WorkSource.Work(ctx, req)
}
