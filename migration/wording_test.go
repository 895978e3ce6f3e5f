package migration_test

import (
	"log/slog"
	"os"
	"strings"
	"testing"

	"github.com/segno-flow/segno/internal/testenv"
	"github.com/segno-flow/segno/migration"
)

func TestAFailedReadSpeaksOfThePlanAlone(t *testing.T) {
	const described = "\x00\x11\x00\x00001Ash   000G"
	for want, c := range map[string]struct{ options, layout, data string }{
		"hint: the file reads as recfm: V":                    {"recfm: F", peopleLayout, described},
		"is not a record descriptor under recfm: V, rdw: ibm": {"recfm: V", peopleLayout, described + "more"},
		"add its folder with copyPath":                        {"recfm: V", "COPY GONE.", described},
		"record: Q: the copybook's 01 levels are P":           {"record: Q", peopleLayout, described},
	} {
		s := smallSite(t, "", "")
		s.edit("plan.yaml", "recfm: lines", c.options)
		s.write("people.cpy", c.layout)
		s.write("people.txt", c.data)
		log := testenv.Must(os.Create(s.path("log")))
		s.options.Log = slog.New(slog.NewTextHandler(log, nil))
		m, err := migration.Load(s.path("plan.yaml"), s.options)
		if err == nil {
			_, err = m.Run(t.Context())
		}
		testenv.Check(t, log.Close())
		if mentions(t, err, want); err != nil && strings.Contains(err.Error(), " --") {
			t.Errorf("a flag is named in: %v", err)
		}
		same(t, "the log", string(testenv.Must(os.ReadFile(log.Name()))), "")
	}
}
