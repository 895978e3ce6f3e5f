package protocol

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Labels are texts, by name, that runs can be searched by.
type Labels map[string]string

// MaxLabels is the most labels that a start may give, or a search ask for. A flow may add as many.
const MaxLabels = 16

var labelName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]{0,62}$`)

// ParseLabels reads pairs like tier=gold.
func ParseLabels(pairs ...string) (Labels, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	labels := Labels{}
	for _, pair := range pairs {
		name, value, isPair := strings.Cut(pair, "=")
		if !isPair {
			return nil, Errorf(Invalid, "the label %.80q has no value: write it like tier=gold", pair)
		}
		if _, twice := labels[name]; twice {
			return nil, Errorf(Invalid, "the label %.80q is given twice, but a run has one value for it", name)
		}
		labels[name] = value
	}
	return labels, labels.Check()
}

// SplitLabels is [ParseLabels] for pairs that are known to be good.
func SplitLabels(pairs []string) (labels Labels) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		labels = labels.With(name, value)
	}
	return labels
}

// With sets a label and returns the map, which it makes if need be.
func (l Labels) With(name, value string) Labels {
	if l == nil {
		l = Labels{}
	}
	l[name] = value
	return l
}

// Pairs returns what [ParseLabels] reads, by name.
func (l Labels) Pairs() []string {
	if len(l) == 0 {
		return nil
	}
	pairs := slices.Sorted(maps.Keys(l))
	for i, name := range pairs {
		pairs[i] = name + "=" + l[name]
	}
	return pairs
}

// Check returns why a run can't have these labels, or nil.
func (l Labels) Check() error {
	if len(l) > MaxLabels {
		return Errorf(Invalid, "there are %d labels, and the limit is %d", len(l), MaxLabels)
	}
	for name, value := range l {
		switch {
		case !labelName.MatchString(name):
			return Errorf(Invalid, "%.80q can't name a label: use up to 63 letters, digits, _, . and -, and begin with a letter", name)
		case value == "":
			return Errorf(Invalid, "the label %s is empty: give it a value, or leave it out", name)
		case len(value) > MaxKey:
			return Errorf(Invalid, "the label %s has %d bytes, and the limit is %d", name, len(value), MaxKey)
		case !utf8.ValidString(value) || strings.ContainsFunc(value, unicode.IsControl):
			return Errorf(Invalid, "the label %s must be UTF-8 text without control characters", name)
		}
	}
	return nil
}
