package main

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/internal/server"
	"github.com/segno-flow/segno/protocol"
)

type restoreCommand struct {
	File  string `arg:"" help:"The archive that segno backup wrote; - is standard input."`
	DB    string `name:"db" default:"segno.db" placeholder:"FILE|URL" env:"SEGNO_DB" help:"The store to make: a new SQLite file, or the postgres:// URL of an empty database."`
	Data  string `placeholder:"DIR|URL" help:"Where the data store's files go: a folder, or s3://BUCKET/PREFIX (default: beside a SQLite file)."`
	Check bool   `help:"Only verify the backup."`
	JSON  bool   `help:"Print the backup's description as JSON."`
}

func (*restoreCommand) Help() string {
	return `It needs no server, and never overwrites a store. A backup of either kind of store restores to either.

Examples:

	segno restore segno-monday.tar --check
	segno restore segno-monday.tar --db restored.db`
}

func (c *restoreCommand) Run(ctx context.Context) (err error) {
	archive := os.Stdin
	if c.File != "-" {
		if archive, err = os.Open(c.File); err != nil {
			return err
		}
		defer archive.Close()
	}
	defer context.AfterFunc(ctx, func() { _ = archive.Close() })()
	done, info, err := c.restore(ctx, archive)
	if err != nil {
		return err
	}
	if c.JSON {
		return render.JSON(os.Stdout, info)
	}
	_, err = fmt.Print(render.Backup(done, info))
	return err
}

func (c *restoreCommand) restore(ctx context.Context, archive io.Reader) (done string, info *protocol.BackupInfo, err error) {
	if c.Check {
		info, err = server.VerifyBackup(ctx, archive)
		return "Verified", info, err
	}
	var config server.Config
	if config.Data, config.DataDir, err = dataBackend(ctx, c.Data); err == nil {
		info, err = server.Restore(ctx, archive, c.DB, config)
	}
	return "Restored", info, err
}
