package dispatch

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/segno-flow/segno/protocol"
)

var (
	placeholder = regexp.MustCompile(`\{[^{}]+\}`)
	// dotSegment is judged on the decoded path, since some proxies decode before they resolve.
	dotSegment = regexp.MustCompile(`[/\\]\.\.?([/\\;]|$)`)
)

// fill puts fields of the input, escaped, in the place of each {name} in a path and its query.
func fill(template string, input protocol.JSON) (string, error) {
	if !strings.Contains(template, "{") {
		return template, nil
	}
	var failed error
	replace := func(text string, escape func(string) string, mayBeEmpty bool) string {
		return placeholder.ReplaceAllStringFunc(text, func(part string) string {
			value, err := field(input, part[1:len(part)-1])
			if err == nil && value == "" && !mayBeEmpty {
				err = fmt.Errorf("%s is empty, so the call would go to another path", part)
			}
			failed = cmp.Or(failed, err)
			return escape(value)
		})
	}
	path, query, hasQuery := strings.Cut(template, "?")
	path = replace(path, url.PathEscape, false)
	if decoded, _ := url.PathUnescape(path); failed == nil && dotSegment.MatchString(decoded) {
		return "", fmt.Errorf("the input puts . or .. into the path (%.200s), so the call would go to another one", path)
	}
	if hasQuery {
		path += "?" + replace(query, url.QueryEscape, true)
	}
	return path, failed
}

// field returns the text of a string, number or boolean. Dots in the name lead into nested objects.
func field(value protocol.JSON, name string) (string, error) {
	for key := range strings.SplitSeq(name, ".") {
		var object map[string]protocol.JSON
		if json.Unmarshal(value, &object) != nil || object[key] == nil {
			return "", fmt.Errorf("the input has no field %s", name)
		}
		value = object[key]
	}
	if text, ok := scalar(value); ok {
		return text, nil
	}
	return "", fmt.Errorf("the input's field %s is %.40s, but must be a string, a number or a boolean", name, string(value))
}

func scalar(value protocol.JSON) (text string, ok bool) {
	switch value.Kind() {
	case '"':
		ok = json.Unmarshal(value, &text) == nil
		return text, ok
	case '0', 't', 'f':
		return string(value), true
	}
	return "", false
}
