package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/segno-flow/segno/client"
	"github.com/segno-flow/segno/protocol"
)

type dataCommand struct {
	Put dataPutCommand `cmd:"" help:"Store a file, and print its reference."`
	Get dataGetCommand `cmd:"" help:"Fetch a stored file."`
}

type dataPutCommand struct {
	File string `arg:"" optional:"" default:"-" help:"The file; - or none is standard input."`
	remote
}

func (*dataPutCommand) Help() string {
	return `Example:

	ref=$(segno data put orders.csv)`
}

func (c *dataPutCommand) Run(ctx context.Context) error {
	stored, err := c.put(ctx)
	if err != nil {
		return err
	}
	return c.print(stored, func() string { return fmt.Sprintln(stored.Ref) })
}

func (c *dataPutCommand) put(ctx context.Context) (*protocol.DataInfo, error) {
	if c.File != "-" {
		return client.PutFile(ctx, c.server, c.File)
	}
	// A read of standard input can't be interrupted, but one of this pipe can.
	input, feed := io.Pipe()
	defer context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(feed, os.Stdin)
		feed.CloseWithError(err)
	}()
	return c.server.PutData(ctx, input)
}

type dataGetCommand struct {
	Ref  protocol.DataRef `arg:"" help:"The reference that put printed: sha256: and 64 digits."`
	File string           `arg:"" optional:"" default:"-" help:"Where to write it; - or none is standard output."`
	remote
}

func (*dataGetCommand) Help() string {
	return `The file changes only once the content is whole and verified. On standard output, trust it only if the exit code is 0.

Example:

	segno data get "$ref" orders.csv`
}

func (c *dataGetCommand) Run(ctx context.Context) error {
	if c.File != "-" {
		fetched, err := client.GetFile(ctx, c.server, c.Ref, c.File)
		if err != nil {
			return err
		}
		return c.print(fetched, func() string { return "" })
	}
	if c.JSON {
		return usageError{errors.New("--json needs a file for the content, since both would go to standard output")}
	}
	data, err := c.server.GetData(ctx, c.Ref)
	if err != nil {
		return err
	}
	defer data.Close()
	_, err = io.Copy(os.Stdout, data)
	return err
}
