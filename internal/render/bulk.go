package render

import "github.com/segno-flow/segno/protocol"

// Bulk says what a bulk change has done.
func Bulk(result *protocol.BulkResult) string {
	var refusals table
	for _, refusal := range result.Refused {
		refusals.add(refusal.Run.String(), refusal.Reason)
	}
	return refusals.String() + "Changed " + Count(result.Changed, "run") + ".\n"
}
