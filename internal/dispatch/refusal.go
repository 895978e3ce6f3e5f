package dispatch

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/internal/pause"
	"github.com/segno-flow/segno/protocol"
)

const (
	maxRefusal    = 64 << 10
	maxRetryAfter = 24 * time.Hour
)

// refusal turns an answer other than 2xx into a failure. A redirect is not final, since one may follow a success.
func (e *endpoint) refusal(call *protocol.Call, response *http.Response) error {
	status := response.StatusCode
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusal)) // the status is enough to go by
	code, message := reason(body)
	if message == "" {
		message = fmt.Sprintf("%s answered %d %s", describe(call), status, http.StatusText(status))
		if body = bytes.TrimSpace(body); status/100 == 3 {
			message += ", and redirects are not followed"
		} else if len(body) > 0 {
			message += ": " + string(body)
		}
	}
	failure := e.failure(cmp.Or(code, fmt.Sprintf("HTTP_%d", status)), "%s", message)
	failure.Final = status/100 == 4 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests
	if !failure.Final {
		failure.RetryAfter = protocol.Duration(min(pause.RetryAfter(response.Header), maxRetryAfter))
	}
	return failure
}

// reason reads {code, message}, an RFC 9457 problem, or either of them under "error".
func reason(body []byte) (code, message string) {
	type words struct {
		Code    protocol.JSON `json:"code"`
		Message protocol.JSON `json:"message"`
		Detail  protocol.JSON `json:"detail"`
		Title   protocol.JSON `json:"title"`
		Error   protocol.JSON `json:"error"`
	}
	var outer, inner words
	if json.Unmarshal(body, &outer) != nil {
		return "", ""
	}
	_ = json.Unmarshal(outer.Error, &inner) // it may as well be absent, or text
	return firstText(outer.Code, inner.Code),
		firstText(outer.Message, outer.Detail, inner.Message, inner.Detail, outer.Error, outer.Title)
}

func firstText(values ...protocol.JSON) string {
	for _, value := range values {
		if text, _ := scalar(value); text != "" {
			return text
		}
	}
	return ""
}
