package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/segno-flow/segno/protocol"
)

// Confirm asks a person whether to go ahead. A script has to say so with --yes.
func Confirm(ctx context.Context, in *os.File, out io.Writer) error {
	if !term.IsTerminal(int(in.Fd())) {
		return errors.New("nothing was changed: add --yes to go ahead")
	}
	fmt.Fprint(out, "Go ahead? [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // the end of input is a no
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answered:
		if answer == "y" || answer == "yes" {
			return nil
		}
	case <-ctx.Done():
	}
	return errors.New("nothing was changed")
}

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
