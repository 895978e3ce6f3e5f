package migration

import (
	"context"
	"os"
	"time"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/migration/plan"
	"github.com/segno-flow/segno/migration/workdb"
)

const pollEvery = 500 * time.Millisecond

// Progress is where a run stands, by the work of all its workers.
type Progress struct {
	// Stage is the controller's task: read, link, distribute, migrate or audit.
	Stage string
	// Done and Total count the stage's work, in Unit: bytes or records. Total is 0 if it can't be counted.
	Done, Total int64
	Unit        string
	// Rejected counts packages.
	Rejected int64
}

func (j *job) watch(ctx context.Context) error {
	var l *layout
	for j.options.Progress != nil {
		var err error
		if l == nil {
			l, err = j.layout(ctx, j.state.last())
		}
		if err == nil { // any failure shows in the tasks too
			if p, err := j.progress(ctx, l); err == nil {
				j.options.Progress(p)
			}
		}
		if !pause.For(ctx, pollEvery) {
			break
		}
	}
	return nil
}

func (j *job) progress(ctx context.Context, l *layout) (p Progress, err error) {
	space := j.state.last().Space
	if l == nil {
		return j.readProgress(ctx, space)
	}
	if p.Rejected, _, err = j.db.CountErrors(ctx, space, ""); err != nil {
		return p, err
	}
	for _, stage := range []struct {
		name  string
		kind  workdb.Kind
		tasks int
	}{{"distribute", kindSliced, len(l.Slices)}, {"migrate", kindReceipt, l.parts()}} {
		if done, err := j.db.Count(ctx, workdb.All(space, stage.kind)); err != nil || done < int64(stage.tasks) {
			return Progress{stage.name, l.Records * done / int64(max(1, stage.tasks)), l.Records, "records", p.Rejected}, err
		}
	}
	p.Stage = "audit"
	return p, nil
}

func (j *job) readProgress(ctx context.Context, space int64) (Progress, error) {
	p, waiting := Progress{Stage: "read", Unit: "bytes"}, false
	for _, s := range j.plan.Sources {
		size := sizeOf(s)
		p.Total += size
		read, err := j.db.Count(ctx, workdb.One(space, kindRead, s.Index))
		if err != nil {
			return p, err
		} else if read > 0 {
			p.Done += size
		} else if progress, begun := j.reading.Load(s); begun {
			done, _ := progress.(func() (int64, int64))()
			p.Done += done
		}
		waiting = waiting || read == 0
	}
	if !waiting {
		return Progress{Stage: "link"}, nil
	}
	return p, nil
}

func sizeOf(s *plan.Source) (size int64) {
	for _, path := range s.Files {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}
