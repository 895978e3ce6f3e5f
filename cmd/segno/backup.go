package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/segno-flow/segno/internal/render"
	"github.com/segno-flow/segno/internal/wholefile"
	"github.com/segno-flow/segno/protocol"
)

type backupCommand struct {
	File   string `arg:"" help:"The archive to write; - is standard output."`
	NoData bool   `help:"Leave out the data store's files."`
	remote
}

func (*backupCommand) Help() string {
	return `The server goes on serving. The file changes only once the backup is whole and verified. It holds all payloads and the store's signing key.

Examples:

	segno backup segno-monday.tar
	segno backup - | zstd > segno-monday.tar.zst`
}

func (c *backupCommand) Run(ctx context.Context) error {
	req := protocol.BackupRequest{NoData: c.NoData}
	if c.File == "-" {
		if c.JSON || term.IsTerminal(int(os.Stdout.Fd())) {
			return usageError{errors.New("with - the archive goes to standard output, so redirect that and leave out --json")}
		}
		info, err := c.server.Backup(ctx, os.Stdout, req)
		if err == nil {
			fmt.Fprint(os.Stderr, render.Backup("Backed up", info))
		}
		return err
	}
	file, err := wholefile.CreatePrivate(c.File)
	if err != nil {
		return err
	}
	defer file.Discard()
	if isDatabase(c.File) {
		return fmt.Errorf("%s is a database, which the backup would replace: name the archive to write, like backup.tar", c.File)
	}
	info, err := c.server.Backup(ctx, file, req)
	if err == nil {
		err = file.Commit()
	}
	if err != nil {
		return err
	}
	return c.print(info, func() string { return render.Backup("Backed up", info) })
}

// isDatabase catches "segno backup segno.db", which reads like the right command.
func isDatabase(path string) bool {
	const magic = "SQLite format 3"
	if stat, err := os.Stat(path); err != nil || !stat.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(magic))
	_, err = file.ReadAt(start, 0)
	return err == nil && string(start) == magic
}
