package cafe

import (
	"encoding/json"
	"net/http"
	"sync"
)

// answers remembers what each Idempotency-Key was told, and which keys were undone. A real service keeps both in
// its database, in the transaction that does the work.
type answers struct {
	mu     sync.Mutex
	byKey  map[string]any
	undone map[string]bool
}

func newAnswers() *answers { return &answers{byKey: map[string]any{}, undone: map[string]bool{}} }

// once serves an action so that a repeated request gets the first one's answer and does nothing.
// One action runs at a time.
func once[In, Out any](a *answers, action func(In) Out) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("Idempotency-Key")
		if key == "" {
			http.Error(w, "the header Idempotency-Key is missing", http.StatusBadRequest)
			return
		}
		var in In
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&in); err != nil {
			http.Error(w, "cannot read the request: "+err.Error(), http.StatusBadRequest)
			return
		}
		answer, undone := a.remember(key, func() any { return action(in) })
		if undone {
			http.Error(w, "this request was undone", http.StatusConflict)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // a caller that didn't get it asks again
	}
}

func (a *answers) remember(key string, action func() any) (answer any, undone bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.undone[key] {
		return nil, true
	}
	if _, seen := a.byKey[key]; !seen {
		a.byKey[key] = action()
	}
	return a.byKey[key], false
}

// compensation is the input that Segno gives a compensating task.
type compensation[In any] struct {
	Input  In     `json:"input"`
	Undoes string `json:"undoes"` // the Idempotency-Key of the request to undo
}

// undo serves a compensation. The request that it undoes may still be on its way, so a key that was never seen is
// accepted too, and refused from then on.
func undo[In, Out any](a *answers, action func(c compensation[In], seen bool) Out) http.HandlerFunc {
	return once(a, func(c compensation[In]) Out {
		_, seen := a.byKey[c.Undoes]
		a.undone[c.Undoes] = true
		return action(c, seen)
	})
}
