package formula

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/expr-lang/expr/ast"

	"github.com/segno-flow/segno/internal/spelling"
)

// call is one application of a built-in function.
type call struct {
	*evaluation
	name string
	args list // without the argument that is evaluated for each item
	body node // that argument, if there is one
}

type function struct {
	parameters string // as errors show them; "x?" may be left out and "..." takes more
	apply      func(call) value
}

var functions = map[string]function{
	"abs":       {"number", func(c call) value { return c.withSign(c.name, c.args[0], (*apd.Decimal).Abs) }},
	"round":     {"number, places?", rounding(apd.RoundHalfUp)},
	"roundEven": {"number, places?", rounding(apd.RoundHalfEven)},
	"floor":     {"number, places?", rounding(apd.RoundFloor)},
	"ceil":      {"number, places?", rounding(apd.RoundCeiling)},
	"trunc":     {"number, places?", rounding(apd.RoundDown)},

	"number":   {"value", toNumber},
	"string":   {"value", toText},
	"type":     {"value", func(c call) value { return kindOf(c.open(c.args[0])) }},
	"toJSON":   {"value", func(c call) value { return c.toJSON(c.args[0]) }},
	"fromJSON": {"text", parseJSON},

	"upper":      {"text", changeCase(strings.ToUpper)},
	"lower":      {"text", changeCase(strings.ToLower)},
	"trim":       {"text, characters?", trim},
	"trimPrefix": {"text, prefix", func(c call) value { return strings.TrimPrefix(c.textAt(0), c.textAt(1)) }},
	"trimSuffix": {"text, suffix", func(c call) value { return strings.TrimSuffix(c.textAt(0), c.textAt(1)) }},
	"indexOf":    {"text, part", indexOf},
	"replace":    {"text, old, new", replace},
	"split":      {"text, separator", split},
	"join":       {"list, separator?", join},
	"repeat":     {"text, count", func(c call) value { return c.repeat(c.textAt(0), c.countAt(1)) }},
	"padLeft":    {"text, length, character?", func(c call) value { return padding(c) + c.textAt(0) }},
	"padRight":   {"text, length, character?", func(c call) value { return c.textAt(0) + padding(c) }},

	"len":     {"value", length},
	"first":   {"list", func(c call) value { return as[list](c.evaluation, c.name, c.args[0]).item(0) }},
	"last":    {"list", func(c call) value { return as[list](c.evaluation, c.name, c.args[0]).item(-1) }},
	"concat":  {"list, ...", concat},
	"flatten": {"list", func(c call) value { return c.flatten(nil, c.items(c.name, c.args[0]), 0) }},
	"reverse": {"list", reverse},
	"unique":  {"list", unique},
	"sort":    {"list, order?", sorted},
	"min":     {"value, ...", extreme(-1)},
	"max":     {"value, ...", extreme(+1)},
	"mean":    {"list", mean},

	"map":           {"list, expression", func(c call) value { return c.results() }},
	"filter":        {"list, condition", filter},
	"count":         {"list, condition?", func(c call) value { return integer(c.countMatches()) }},
	"all":           {"list, condition", func(c call) value { return c.firstWhere(false, slices.All) < 0 }},
	"any":           {"list, condition", func(c call) value { return c.firstWhere(true, slices.All) >= 0 }},
	"none":          {"list, condition", func(c call) value { return c.firstWhere(true, slices.All) < 0 }},
	"one":           {"list, condition", func(c call) value { return c.countMatches() == 1 }},
	"find":          {"list, condition", findItem(slices.All)},
	"findLast":      {"list, condition", findItem(slices.Backward)},
	"findIndex":     {"list, condition", findIndex(slices.All)},
	"findLastIndex": {"list, condition", findIndex(slices.Backward)},
	"sum":           {"list, expression?", sum},
	"sortBy":        {"list, expression, order?", sorted},
	"groupBy":       {"list, expression", groupBy},
	"reduce":        {"list, expression, initial?", reduce},

	"keys":      {"object", eachField(func(f field) value { return f.name })},
	"values":    {"object", eachField(func(f field) value { return f.value })},
	"toPairs":   {"object", eachField(func(f field) value { return list{f.name, f.value} })},
	"fromPairs": {"list", fromPairs},
	"merge":     {"object, ...", merge},

	"now":       {"", now},
	"date":      {"text", func(c call) value { return c.time(c.name, c.args[0]) }},
	"duration":  {"text", toDuration},
	"seconds":   {"duration", seconds},
	"addMonths": {"time, count", addMonths},
	"year":      {"time", timePart(time.Time.Year)},
	"month":     {"time", timePart(func(t time.Time) int { return int(t.Month()) })},
	"day":       {"time", timePart(time.Time.Day)},
	"hour":      {"time", timePart(time.Time.Hour)},
	"weekday":   {"time", timePart(isoWeekday)},
}

func (f function) accepts(count int) bool {
	parameters := len(strings.Fields(f.parameters))
	if strings.HasSuffix(f.parameters, "...") {
		return count >= parameters-1
	}
	return count <= parameters && count >= parameters-strings.Count(f.parameters, "?")
}

func (c *compiler) call(n ast.Node, name string, arguments []ast.Node) node {
	f, ok := functions[name]
	if own, hosted := c.hosted[name]; !ok && hosted {
		f = own.adapt()
	} else if !ok {
		raise(c.at(n), c.functionHint(name), "there is no function %s", shorten(name))
	}
	if !f.accepts(len(arguments)) {
		raise(c.at(n), "write "+name+"("+f.parameters+")", "%s has the wrong number of arguments: %d", name, len(arguments))
	}
	var args []node
	var body node
	for _, argument := range arguments {
		if _, ok := argument.(*ast.PredicateNode); ok {
			body = c.body(name, argument)
		} else {
			args = append(args, c.compile(argument))
		}
	}
	return func(r *evaluation) value {
		r.spend(2)
		return f.apply(call{r, name, r.evaluateAll(args), body})
	}
}

func (c *compiler) body(function string, n ast.Node) node {
	if function == "reduce" {
		c.reducing++
		defer func() { c.reducing-- }()
	}
	return c.compile(n)
}

// otherNames are what other languages call our functions.
var otherNames = map[string]string{
	"int": "trunc", "float": "number", "decimal": "number", "text": "string", "str": "string",
	"uniq": "unique", "distinct": "unique", "length": "len", "size": "len", "avg": "mean", "time": "date",
}

func (c *compiler) functionHint(name string) string {
	if ours, ok := otherNames[name]; ok {
		return "use " + ours
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(functions)), maps.Keys(c.hosted))
	if meant := spelling.Closest(name, slices.Values(names)); meant != "" {
		return "did you mean " + meant + "?"
	}
	var similar []string
	for _, known := range slices.Sorted(maps.Keys(functions)) {
		if a, b := strings.ToLower(name), strings.ToLower(known); strings.Contains(a, b) || strings.HasPrefix(a, b[:3]) {
			similar = append(similar, known)
		}
	}
	if len(similar) == 0 {
		return ""
	}
	return "did you mean " + strings.Join(similar, " or ") + "?"
}

func (c call) textAt(i int) string { return c.text(c.name, c.args[i]) }

func (c call) textOr(i int, otherwise string) string {
	if i >= len(c.args) {
		return otherwise
	}
	return c.textAt(i)
}

func (c call) countAt(i int) int {
	n := c.whole(c.name, c.args[i])
	if n < 0 {
		c.mismatch(c.name, "a count of 0 or more", c.args[i])
	}
	return n
}
