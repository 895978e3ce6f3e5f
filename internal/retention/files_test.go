package retention

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/internal/store"
	"github.com/segno-flow/segno/internal/store/sqlite"
	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/protocol"
)

// rig has one file, whose last run has just been deleted.
type rig struct {
	*testing.T
	protocol.DataBackend
	store    store.Store
	data     *blob.Store
	files    Files
	ref      protocol.DataRef
	onDelete func() error // comes first
}

func withRig(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		st := testenv.Must(sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "segno.db")))
		defer st.Close()
		r := &rig{T: t, store: st, DataBackend: testenv.Must(blob.OpenFolder(t.TempDir())), onDelete: func() error { return nil }}
		r.data, r.files = blob.New(r, slog.New(slog.DiscardHandler)), Files{Releases: st, Backend: r, Grace: time.Hour, Identity: "ours", Now: time.Now}
		r.data.Spare = r.files.Spare
		r.ref = testenv.Must(r.upload()).Ref
		r.release()
		test(r)
	})
}

func (r *rig) Delete(ctx context.Context, ref protocol.DataRef) error {
	if err := r.onDelete(); err != nil {
		return err
	}
	return r.DataBackend.Delete(ctx, ref)
}

func (r *rig) upload() (*protocol.DataInfo, error) {
	return r.data.PutData(r.Context(), strings.NewReader("a payslip"))
}

func (r *rig) release() {
	testenv.Must(0, r.store.Commit(r.Context(), &store.Batch{Erased: []protocol.RunID{1}, Releases: []store.Release{{Ref: r.ref.String(), At: time.Now().UnixMilli()}}}))
}

func (r *rig) expectAfter(minutes time.Duration, there bool) {
	r.Helper()
	time.Sleep(minutes * time.Minute)
	testenv.Must(r.files.Pass(r.Context()))
	synctest.Wait()
	data, err := r.data.GetData(r.Context(), r.ref)
	if err == nil {
		data.Close()
	}
	if (err == nil) != there {
		r.Fatalf("want the file there: %v; reading it gives the error %v", there, err)
	}
}

func TestAFileGoesAfterTheGraceOfItsLastRun(t *testing.T) {
	withRig(t, func(r *rig) {
		r.expectAfter(59, true)
		testenv.Must(0, r.store.Commit(r.Context(), &store.Batch{
			Entries: []store.Entry{{ID: 1}}, Mentions: []store.Mention{{Run: 1, Ref: r.ref.String()}},
		}))
		r.expectAfter(600, true)
		r.release()
		r.expectAfter(59, true)
		r.release()
		r.expectAfter(59, true)
		r.expectAfter(2, false)
	})
}

func TestAnUploadCallsOffADeletion(t *testing.T) {
	withRig(t, func(r *rig) {
		time.Sleep(2 * time.Hour)
		testenv.Must(r.upload())
		r.expectAfter(600, true)
	})
}

func TestAnUploadWaitsForADeletionThatIsUnderWay(t *testing.T) {
	withRig(t, func(r *rig) {
		uploaded := make(chan error, 1)
		r.onDelete = func() error {
			go func() { _, err := r.upload(); uploaded <- err }()
			time.Sleep(time.Second)
			return nil
		}
		time.Sleep(2 * time.Hour)
		if deleted := testenv.Must(r.files.Pass(r.Context())); deleted != 1 {
			r.Errorf("%d files were deleted", deleted)
		}
		testenv.Must(0, <-uploaded)
		r.expectAfter(600, true)
	})
}

func TestADeletionInDoubtRefusesUploadsUntilItsClaimLapses(t *testing.T) {
	withRig(t, func(r *rig) {
		r.onDelete = func() error { return errors.New("no answer") }
		time.Sleep(2 * time.Hour)
		if _, err := r.files.Pass(r.Context()); err == nil {
			r.Fatal("the failure was not reported")
		}
		if _, err := r.upload(); !errors.Is(err, protocol.Unavailable) {
			r.Errorf("an upload that the deletion could still take gave %v", err)
		}
		r.onDelete = func() error { return nil }
		r.expectAfter(2, false)
	})
}

func TestAReleaseDuringAPassLeavesNoClaimBehind(t *testing.T) {
	withRig(t, func(r *rig) {
		r.onDelete = func() error { r.release(); return nil }
		r.expectAfter(61, false)
		if _, err := r.upload(); err != nil {
			r.Errorf("an upload after the deletion had ended gave %v", err)
		}
	})
}
