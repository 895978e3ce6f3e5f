package segno_test

import (
	"bytes"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/segno-flow/segno"
	"github.com/segno-flow/segno/protocol"
)

func succeeds[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestAnEmbeddedEngineIsOperatedAndRestored(t *testing.T) {
	ctx, options := protocol.WithActor(t.Context(), "night shift"), segno.Options{Token: "a-token-for-this-test", Log: slog.New(slog.DiscardHandler)}
	folder := t.TempDir()
	engine := succeeds(segno.Open(ctx, filepath.Join(folder, "first.db"), options))
	defer engine.Close()
	succeeds(engine.Deploy(ctx, protocol.DeployRequest{Source: "flow job\nworker price\nprice\nconfigureLabels(total = `price.total`)"}))
	succeeds(engine.SetSchedule(ctx, protocol.ScheduleSpec{Name: "leap", Flow: "job", Cron: "0 0 29 2 *"}))
	run := succeeds(engine.TriggerSchedule(ctx, "leap"))
	succeeds(engine.Pause(ctx, run.ID))
	succeeds(engine.Override(ctx, protocol.CompleteRequest{Run: run.ID, Task: "price", Output: protocol.JSON(`{"total": 1.50}`)}))
	file := succeeds(engine.PutData(ctx, strings.NewReader("content")))

	var backup, bare bytes.Buffer
	if info := succeeds(engine.Backup(ctx, &backup, protocol.BackupRequest{})); info.Runs != 1 || info.Files != 1 {
		t.Errorf("the backup is %+v", info)
	}
	if info := succeeds(engine.Backup(ctx, &bare, protocol.BackupRequest{NoData: true})); info.Files != 0 || bare.Len() >= backup.Len() {
		t.Errorf("the backup without files is %+v", info)
	}
	succeeds(segno.Restore(ctx, &backup, filepath.Join(folder, "second.db"), options))
	restored := succeeds(segno.Open(ctx, filepath.Join(folder, "second.db"), options))
	defer restored.Close()
	succeeds(restored.GetData(ctx, file.Ref)).Close()

	bulk := protocol.BulkRequest{Do: protocol.BulkContinue, Labels: protocol.Labels{"schedule": "leap", "total": "1.50"}}
	bulk.After = succeeds(restored.CountRuns(ctx, bulk)).Next
	succeeds(restored.ChangeRuns(ctx, bulk))
	events := succeeds(restored.History(ctx, protocol.HistoryRequest{Run: run.ID})).Events
	if last := events[len(events)-2:]; last[0].Actor != "night shift" || last[1].Type != protocol.EventRunCompleted {
		t.Fatalf("the history ends with %+v", last)
	}
	succeeds(restored.Erase(ctx, run.ID))
	if _, err := restored.Run(ctx, run.ID, 0); !errors.Is(err, protocol.NotFound) {
		t.Errorf("reading an erased run gave %v", err)
	}
}
