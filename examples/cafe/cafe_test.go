package cafe

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/segno-flow/segno/flow"
)

func TestTheFlowsPassTheChecks(t *testing.T) {
	for _, name := range []string{"coffee.flow", "tea.flow", "beer.flow"} {
		source, err := fs.ReadFile(Flows, name)
		if err != nil {
			t.Fatal(err)
		}
		f, err := flow.Parse(name, source)
		if err == nil {
			_, err = flow.Compile(f)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestServicesActOnceAndRefuseWhatWasUndone(t *testing.T) {
	const honey, sale = `{"ingredient": "honey", "amount": 2, "unit": "spoon"}`, `{"drink": "tea", "payment": {"amount": 2.60}}`
	services := Services()
	for _, step := range []struct {
		path, key, body string
		status          int
		answer          string
	}{
		{"/receipts", "a", sale, 200, `"number":1,"drink":"tea","paid":2.60`},
		{"/receipts", "a", sale, 200, `"number":1`},
		{"/receipts", "b", sale, 200, `"number":2`},
		{"/receipts", "", sale, 400, "Idempotency-Key"},
		{"/ingredients", "c", honey, 200, "added 2 spoons of honey"},
		{"/discards", "d", `{"input": ` + honey + `, "undoes": "c"}`, 200, "poured away the glass"},
		{"/discards", "e", `{"input": ` + honey + `, "undoes": "late"}`, 200, "nothing to pour away"},
		{"/ingredients", "late", honey, 409, "undone"},
	} {
		request, answer := httptest.NewRequest(http.MethodPost, step.path, strings.NewReader(step.body)), httptest.NewRecorder()
		request.Header.Set("Idempotency-Key", step.key)
		services.ServeHTTP(answer, request)
		if answer.Code != step.status || !strings.Contains(answer.Body.String(), step.answer) {
			t.Errorf("%s with the key %q: got %d %s, want %d %s", step.path, step.key, answer.Code, answer.Body, step.status, step.answer)
		}
	}
}
