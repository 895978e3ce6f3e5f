package migration

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/dataset"
	"github.com/segno-flow/segno/migration/amount"
	"github.com/segno-flow/segno/migration/audit"
	"github.com/segno-flow/segno/migration/pack"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/segment"
	"github.com/segno-flow/segno/migration/workdb"
)

const blockBytes = 2 << 20

// intake is a source's records in a round. A record's position counts from 0 among those.
type intake struct {
	Files   []audit.File
	Records int
	// Starts has the position of each block's first record.
	Starts []int
	// Runs has the first of each run of records whose numbers follow each other.
	Runs   []numbered
	Totals []amount.Sum
}

type numbered struct {
	Position int
	Number   int64
}

// read is the reader's task: it stores a source's records and their keys, and takes its checksums and control totals.
func (j *job) read(ctx context.Context, r round, s *plan.Source) error {
	if done, err := fetch[intake](ctx, j.db, r.key(kindRead, s.Index, 0)); done != nil || err != nil {
		return err
	}
	stamp := stampOf(s.Files)
	reader, err := s.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	j.reading.Store(s, reader.Progress)
	w := j.newIntake(r, s)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		w.Files, err = checksums(groupCtx, s.Files)
		return err
	})
	group.Go(func() error { return w.addAll(groupCtx, reader) })
	if err := group.Wait(); err != nil {
		return err
	}
	if stampOf(s.Files) != stamp {
		return fmt.Errorf("a file of the source %s changed while it was read: run again once it is complete", s.Name)
	}
	if err := s.CheckFilled(w.Records); err != nil {
		return fmt.Errorf("the source %s: %w", s.Name, err)
	}
	return w.finish(ctx)
}

func stampOf(paths []string) (stamp string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamp += fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return stamp
}

func checksums(ctx context.Context, paths []string) (files []audit.File, err error) {
	files = make([]audit.File, len(paths))
	for i := 0; i < len(paths) && err == nil; i++ {
		files[i], err = checksum(ctx, paths[i])
	}
	return files, err
}

func checksum(ctx context.Context, path string) (audit.File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return audit.File{}, fmt.Errorf("%s is not a regular file, which a source must be so that it can be read again", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return audit.File{}, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	hash := sha256.New()
	size, err := io.CopyBuffer(hash, struct{ io.Reader }{file}, make([]byte, 256<<10))
	return audit.File{Path: path, Bytes: size, SHA256: hex.EncodeToString(hash.Sum(nil))}, cmp.Or(ctx.Err(), err)
}

// intakeWriter stores records in blocks.
type intakeWriter struct {
	intake
	job     *job
	round   round
	source  *plan.Source
	fields  *mainframe.Record
	columns []segment.Column
	keys    []segment.KeyBlock
	block   []byte
	key     []byte
	number  int64
}

func (j *job) newIntake(r round, s *plan.Source) *intakeWriter {
	columns := segment.ColumnsOf(s)
	return &intakeWriter{
		intake: intake{Totals: make([]amount.Sum, len(s.Totals))}, job: j, round: r, source: s, fields: s.Layout.NewRecord(),
		columns: columns, keys: make([]segment.KeyBlock, len(columns)),
	}
}

// addAll numbers the records of a further file on from those of the one before.
func (w *intakeWriter) addAll(ctx context.Context, reader *mainframe.Reader) error {
	var offset int64
	for last := (dataset.Record{}); ; {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the source %s: %w", w.source.Name, plan.Reworded(err))
		}
		if record.Number <= last.Number || record.File != last.File {
			offset += last.Number
		}
		last = record
		if err := w.add(ctx, pack.Raw{Source: int32(w.source.Index), Number: offset + record.Number, Data: record.Data}); err != nil {
			return err
		}
	}
}

// add keeps an invalid record too, with the keys that can be read, so that it is reported with its package.
func (w *intakeWriter) add(ctx context.Context, r pack.Raw) error {
	if len(w.block) == 0 {
		w.Starts = append(w.Starts, w.Records)
	}
	if w.Records == 0 || r.Number != w.number+1 {
		w.Runs = append(w.Runs, numbered{w.Records, r.Number})
	}
	_ = w.fields.Load(dataset.Record{Data: r.Data})
	for i, column := range w.columns {
		for entry := range column.Key.Count(w.fields) {
			if w.key, _ = column.Key.Append(w.key[:0], w.fields, entry); len(w.key) > 0 {
				w.keys[i].Add(w.Records, w.key)
			}
		}
	}
	for i, total := range w.source.Totals {
		total.Add(&w.Totals[i], w.fields)
	}
	w.block, w.number = r.Append(w.block), r.Number
	if w.Records++; len(w.block) < blockBytes {
		return nil
	}
	return w.job.apply(ctx, w.endBlock(), "stored records")
}

func (w *intakeWriter) endBlock() (change workdb.Change) {
	if len(w.block) == 0 {
		return change
	}
	block := int64(len(w.Starts) - 1)
	change.Put(w.round.key(kindRecords, w.source.Index, block), w.block)
	for i, column := range w.columns {
		change.Put(w.round.key(kindKeys, column.ID, block), w.keys[i].Data)
		w.keys[i].Reset()
	}
	w.block = w.block[:0]
	return change
}

func (w *intakeWriter) finish(ctx context.Context) error {
	change := w.endBlock()
	change.Claim(w.round.key(kindRead, w.source.Index, 0), encode(w.intake))
	return w.job.apply(ctx, change, "read a source")
}

// intakes has nil for each source that has not been read yet.
func (j *job) intakes(ctx context.Context, r round) (all []*intake, err error) {
	all = make([]*intake, len(j.plan.Sources))
	for i := 0; i < len(all) && err == nil; i++ {
		all[i], err = fetch[intake](ctx, j.db, r.key(kindRead, i, 0))
	}
	return all, err
}

// keyBlocks passes on the blocks of a column of a source.
func (j *job) keyBlocks(ctx context.Context, r round, read *intake, column segment.Column, use func(data []byte)) error {
	return j.db.Scan(ctx, workdb.One(r.Space, kindKeys, column.ID), func(key workdb.Key, data []byte) error {
		if key.Minor < int64(len(read.Starts)) { // any more are of an unfinished read of a longer file
			use(data)
		}
		return nil
	})
}
