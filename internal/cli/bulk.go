package cli

import (
	"context"
	"fmt"

	"github.com/segno-flow/segno/protocol"
)

// ChangeRuns makes a bulk change, over as many calls as it takes. It returns what was done even with an error.
func ChangeRuns(ctx context.Context, server protocol.Operations, req protocol.BulkRequest) (*protocol.BulkResult, error) {
	all := &protocol.BulkResult{}
	for req.After != "" {
		page, err := server.ChangeRuns(ctx, req)
		if err != nil {
			return all, fmt.Errorf("stopped part of the way, perhaps a little past this count; the same command does the rest: %w", err)
		}
		all.Changed, all.Refused, req.After = all.Changed+page.Changed, append(all.Refused, page.Refused...), page.Next
	}
	return all, nil
}
