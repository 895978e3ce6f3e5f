package archive

import (
	"bytes"
	"crypto/sha256"
	"strings"
	"testing"
	"time"

	"github.com/segno-flow/segno/internal/blob"
	"github.com/segno-flow/segno/protocol"
)

func TestADamagedFileIsNamedAndNoPartCanBeMissing(t *testing.T) {
	data, err := blob.OpenFolder(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	sound, rotten := protocol.DataRef(sha256.Sum256([]byte("sound"))), protocol.DataRef(sha256.Sum256([]byte("as it was")))
	for ref, content := range map[protocol.DataRef]string{sound: "sound", rotten: "rotten"} {
		if err := data.Put(t.Context(), strings.NewReader(content), func() protocol.DataRef { return ref }); err != nil {
			t.Fatal(err)
		}
	}
	var backup bytes.Buffer
	if err := Write(t.Context(), &backup, &protocol.BackupInfo{Taken: time.Now(), Store: protocol.DataInfo{Size: 2}}, strings.NewReader("db"), data); err != nil {
		t.Fatal(err)
	}
	info, err := Read(bytes.NewReader(backup.Bytes()), Sink{})
	if err != nil || info.Files != 1 || len(info.Damaged) != 1 || info.Damaged[0] != rotten {
		t.Fatalf("it reads as %+v, %v", info, err)
	}
	for size := range bytes.LastIndexByte(backup.Bytes(), '}') + 1 {
		if _, err := Read(bytes.NewReader(backup.Bytes()[:size]), Sink{}); err == nil {
			t.Fatalf("its first %d bytes pass for a backup", size)
		}
	}
}
