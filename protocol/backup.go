package protocol

import (
	"context"
	"io"
	"time"
)

// BackupSource makes backups while it serves. An embedded engine and a client both implement it.
type BackupSource interface {
	// Backup writes an archive of the store as of one moment, and then of the data store's files. What was written is
	// a backup only if there is no error.
	Backup(ctx context.Context, to io.Writer, req BackupRequest) (*BackupInfo, error)
}

// BackupRequest says what a backup holds. The zero value asks for all.
type BackupRequest struct {
	NoData bool // leaves out the data store's files
}

// BackupInfo describes a backup.
type BackupInfo struct {
	Taken     time.Time `json:"taken"` // it has all that was acknowledged before
	Runs      int       `json:"runs"`
	Store     DataInfo  `json:"store"` // the hash and size of the database in it
	NoData    bool      `json:"noData,omitzero"`
	Files     int       `json:"files"`
	FileBytes int64     `json:"fileBytes"`
	Damaged   []DataRef `json:"damaged,omitempty"` // files that were damaged in the data store, and can't be restored
}
