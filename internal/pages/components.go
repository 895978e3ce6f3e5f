package pages

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// functions are those that every template may call.
var functions = template.FuncMap{
	"asset":    assetURL,
	"count":    func(n any) string { return Count(reflect.ValueOf(n).Int()) },
	"duration": func(d any) string { return Duration(time.Duration(reflect.ValueOf(d).Int())) },
	"segment":  url.PathEscape,
	"tone":     func(status any) string { return Tone(fmt.Sprint(status)) },
	"words":    func(name any) string { return Words(fmt.Sprint(name)) },
	"sentence": Sentence,
}

// Field is the dot of the component "field": one labelled control with its help and its error.
type Field struct {
	Name  string
	ID    string // "field-" and the name by default
	Label string
	// Type is that of an input element, text by default, or else textarea, code, select, radio or checkboxes. The
	// types number and integer are text with a numeric keyboard, so that no digit is lost.
	Type     string
	Value    string // of a checkbox: "true" if it is ticked
	Options  []Option
	Help     string
	Error    string
	Required bool
	Optional bool // says so beside the label
	Multiple bool // of files

	Placeholder, Autocomplete, Min, Max string
	Autofocus                           bool
}

// Option is one choice of a [Field]. It is chosen if it is Selected, or has the field's value.
type Option struct {
	Value, Label string
	Selected     bool
}

// Control returns the id of the field's control.
func (f Field) Control() string { return cmp.Or(f.ID, "field-"+f.Name) }

// DescribedBy returns the ids of the field's help and error.
func (f Field) DescribedBy() string {
	var ids []string
	if f.Help != "" {
		ids = append(ids, f.Control()+"-help")
	}
	if f.Error != "" {
		ids = append(ids, f.Control()+"-error")
	}
	return strings.Join(ids, " ")
}

// Count writes a number with its thousands apart.
func Count(n int64) string { return message.NewPrinter(language.English).Sprint(n) }

// Duration writes a duration as briefly as people say it: 340 ms, 4.2 s, 3 min 20 s, 2 d 5 h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	pair := func(large, small time.Duration, largeName, smallName string) string {
		whole := d.Round(small)
		return strings.TrimSuffix(fmt.Sprintf("%d %s %d %s", whole/large, largeName, whole%large/small, smallName), " 0 "+smallName)
	}
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d, 0).Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%g s", d.Round(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return pair(time.Minute, time.Second, "min", "s")
	case d < day:
		return pair(time.Hour, time.Minute, "h", "min")
	default:
		return pair(day, time.Hour, "d", "h")
	}
}

// Tone returns the class that colours a status: good, busy, warn, bad or quiet.
func Tone(status string) string {
	switch status {
	case "completed", "done", "ready", "healthy":
		return "good"
	case "running", "open", "starting", "active":
		return "busy"
	case "compensating", "compensated", "held", "paused", "degraded", "retrying":
		return "warn"
	case "stuck", "failed", "timedOut", "aborted", "lost":
		return "bad"
	default:
		return "quiet"
	}
}

// Words parts a name in camel case: timedOut becomes "timed out".
func Words(name string) string {
	var words strings.Builder
	afterLower := false
	for _, r := range name {
		if afterLower && unicode.IsUpper(r) {
			words.WriteByte(' ')
		}
		afterLower = unicode.IsLower(r)
		words.WriteRune(unicode.ToLower(r))
	}
	return words.String()
}

// Sentence begins a text with a capital.
func Sentence(text string) string {
	if first, size := utf8.DecodeRuneInString(text); unicode.IsLower(first) {
		return string(unicode.ToUpper(first)) + text[size:]
	}
	return text
}
