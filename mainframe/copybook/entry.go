package copybook

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

const levelRenames, levelAlone, levelCondition = 66, 77, 88

// clauses has what an entry says that only its neighbours can give a meaning to.
type clauses struct {
	picture, redefines, dependingOn token
	renames                         []token
	values                          []Range
	sign, sync                      bool
	byteLength                      int
}

// usages gives each spelling its short form.
var usages = map[string]string{
	"DISPLAY": "DISPLAY", "DISPLAY-1": "DISPLAY-1", "NATIONAL": "NATIONAL", "UTF-8": "UTF-8", "BIT": "BIT",
	"BINARY": "COMP", "COMP": "COMP", "COMP-0": "COMP", "COMP-4": "COMP",
	"COMP-5": "COMP-5", "COMP-9": "COMP-9", "COMP-X": "COMP-X",
	"COMP-3": "COMP-3", "PACKED-DECIMAL": "COMP-3", "COMP-6": "COMP-6", "COMP-3U": "COMP-6",
	"COMP-1": "COMP-1", "FLOAT-SHORT": "COMP-1", "COMP-2": "COMP-2", "FLOAT-LONG": "COMP-2",
	"INDEX": "INDEX", "POINTER": "POINTER", "POINTER-32": "POINTER", "FUNCTION-POINTER": "POINTER",
	"PROCEDURE-POINTER": "PROCEDURE-POINTER",
}

func usageOf(t token) string {
	return usages[strings.Replace(strings.ToUpper(t.text), "COMPUTATIONAL", "COMP", 1)]
}

// levelOf is 0 if t is not a level number.
func levelOf(t token) int {
	if len(t.text) > 2 {
		return 0
	}
	n, _ := strconv.ParseUint(t.text, 10, 8)
	if n <= 49 || n == levelRenames || n == levelAlone || n == levelCondition {
		return int(n)
	}
	return 0
}

func isName(t token) bool {
	return strings.ContainsFunc(t.text, unicode.IsLetter) && !strings.ContainsFunc(t.text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_:()#@$§－", r)
	})
}

func startsClause(t token) bool {
	return usageOf(t) != "" || t.is("PIC", "PICTURE", "USAGE", "REDEFINES", "OCCURS", "VALUE", "VALUES", "SIGN", "LEADING",
		"TRAILING", "SYNC", "SYNCHRONIZED", "JUST", "JUSTIFIED", "BLANK", "INDEXED", "ASCENDING", "DESCENDING", "DEPENDING")
}

// parseEntry lets a reserved word be a name, unless it reads better as the first clause of a FILLER.
func parseEntry(s sentence) (*Item, error) {
	level := levelOf(s.peek())
	if level == 0 {
		return nil, s.expected("a level number (01 to 49, 66, 77 or 88)")
	}
	start := s.next()
	first := s.peek()
	if s.done() || strings.HasPrefix(usageOf(first), "COMP") || first.is("PIC", "PICTURE", "REDEFINES", "OCCURS", "USAGE", "VALUE", "SIGN") {
		it, err := parseClauses(s, &Item{Level: level, Pos: start.pos})
		if err == nil {
			return it, nil
		}
		if it, asName := parseNamed(s, level); asName == nil {
			return it, nil
		}
		return nil, err
	}
	return parseNamed(s, level)
}

func parseNamed(s sentence, level int) (*Item, error) {
	if !isName(s.peek()) {
		return nil, s.expected("a name")
	}
	it := &Item{Level: level, Pos: s.peek().pos}
	if name := s.next(); !name.is("FILLER") {
		it.Name = name.text
	}
	return parseClauses(s, it)
}

func parseClauses(s sentence, it *Item) (*Item, error) {
	for !s.done() {
		if err := it.parseClause(&s); err != nil {
			return nil, err
		}
	}
	return it, nil
}

func (it *Item) parseClause(s *sentence) (err error) {
	switch t := s.peek(); {
	case it.Picture == "" && s.accept("PIC", "PICTURE"):
		return it.parsePicture(s)
	case it.Usage == "" && (s.accept("USAGE", "GROUP-USAGE") || usageOf(t) != ""):
		s.accept("IS")
		if it.Usage = usageOf(s.peek()); it.Usage == "" {
			return s.expected("a usage such as COMP-3, BINARY or DISPLAY")
		}
		s.next()
	case s.accept("REDEFINES"):
		it.clauses.redefines, err = parseReference(s)
	case it.Occurs == nil && s.accept("OCCURS"):
		return it.parseOccurs(s)
	case it.Occurs != nil && s.accept("DEPENDING"):
		s.accept("ON")
		it.clauses.dependingOn, err = parseReference(s)
	case s.accept("ASCENDING", "DESCENDING", "INDEXED"):
		for isName(s.peek()) && !startsClause(s.peek()) {
			s.next()
		}
	case s.accept("VALUE", "VALUES"):
		return it.parseValues(s)
	case t.is("SIGN", "LEADING", "TRAILING"):
		return it.parseSign(s)
	case s.accept("SYNC", "SYNCHRONIZED", "SYNCHRONISED"):
		it.clauses.sync = true
		s.accept("LEFT", "RIGHT")
	case s.accept("JUST", "JUSTIFIED"):
		s.accept("RIGHT")
	case s.accept("BLANK"):
		s.accept("WHEN")
		if !s.accept("ZERO", "ZEROS", "ZEROES") {
			return s.expected("ZERO")
		}
	case s.accept("BYTE-LENGTH"):
		s.accept("IS")
		it.clauses.byteLength, err = parseCount(s)
	case s.accept("DATE"):
		if !s.accept("FORMAT") {
			return s.expected("FORMAT")
		}
		s.accept("IS")
		s.next()
	case it.Level == levelRenames && s.accept("RENAMES", "THRU", "THROUGH"):
		t, err = parseReference(s)
		it.clauses.renames = append(it.clauses.renames, t)
	case s.accept("IS", "EXTERNAL", "GLOBAL", "VOLATILE"):
	case levelOf(t) > 0:
		return t.pos.errorf("a period is missing before this level number, at the end of %s", it)
	case startsClause(t):
		return t.pos.errorf("%s repeats or contradicts another clause of %s", t.text, it)
	default:
		return s.expected("a clause such as PIC, USAGE or OCCURS, or a period")
	}
	return err
}

// pictureRest matches what people set off from a picture with a space, as in X (10) or S9(5) V99.
var pictureRest = regexp.MustCompile(`^(\(|\)|\d+\)|[Vv]9)`)

func (it *Item) parsePicture(s *sentence) error {
	s.accept("IS")
	if s.done() || startsClause(s.peek()) {
		return s.expected("a picture such as X(10) or S9(5)V99")
	}
	picture := s.next()
	for pictureRest.MatchString(s.peek().text) {
		picture.text += s.next().text
	}
	it.Picture, it.clauses.picture = strings.ToUpper(picture.text), picture
	return nil
}

func parseReference(s *sentence) (token, error) {
	if !isName(s.peek()) {
		return token{}, s.expected("a name")
	}
	name := s.next()
	for s.accept("OF", "IN") {
		if !isName(s.peek()) {
			return token{}, s.expected("the name of a group")
		}
		name.text = s.next().text + "." + name.text
	}
	return name, nil
}

func parseCount(s *sentence) (int, error) {
	n, err := strconv.Atoi(s.peek().text)
	if err != nil || n < 0 || n > MaxRecordSize {
		return 0, s.expected("a number from 0 to " + strconv.Itoa(MaxRecordSize))
	}
	s.next()
	return n, nil
}

func (it *Item) parseOccurs(s *sentence) error {
	start := s.peek().pos
	least, err := parseCount(s)
	most := least
	if err == nil && s.accept("TO") {
		most, err = parseCount(s)
	}
	if err != nil {
		return err
	}
	if most < max(least, 1) {
		return start.errorf("a table can't have from %d to %d entries", least, most)
	}
	s.accept("TIMES")
	it.Occurs = &Occurs{Min: least, Max: most}
	return nil
}

func (it *Item) parseSign(s *sentence) error {
	s.accept("SIGN")
	s.accept("IS")
	it.SignLeading = s.peek().is("LEADING")
	if !s.accept("LEADING", "TRAILING") {
		return s.expected("LEADING or TRAILING")
	}
	it.clauses.sign, it.SignSeparate = true, s.accept("SEPARATE")
	s.accept("CHARACTER")
	return nil
}

var numberLiteral = regexp.MustCompile(`^[-+]?[\d.,]*\d([Ee][-+]?\d+)?$`)

func isLiteral(t token) bool {
	return t.quoted() || numberLiteral.MatchString(t.text) || t.is("ZERO", "ZEROS", "ZEROES", "SPACE", "SPACES",
		"LOW-VALUE", "LOW-VALUES", "HIGH-VALUE", "HIGH-VALUES", "QUOTE", "QUOTES", "NULL", "NULLS")
}

func parseLiteral(s *sentence) (string, error) {
	all := ""
	if s.accept("ALL") {
		all = "ALL "
	}
	t := s.peek()
	if !isLiteral(t) {
		return "", s.expected("a literal")
	}
	if i := strings.IndexAny(t.text, `'"`); i >= 0 && strings.Count(t.text, t.text[i:i+1])%2 != 0 {
		return "", t.pos.errorf("this literal has no closing quote")
	}
	return all + s.next().text, nil
}

func parseJoinedLiteral(s *sentence) (string, error) {
	part, err := parseLiteral(s)
	parts := []string{part}
	for err == nil && s.accept("&") {
		part, err = parseLiteral(s)
		parts = append(parts, part)
	}
	return strings.Join(parts, " & "), err
}

func (it *Item) parseValues(s *sentence) (err error) {
	s.accept("IS", "ARE")
	for more := true; more; more = it.Level == levelCondition && (isLiteral(s.peek()) || s.peek().is("ALL")) {
		var r Range
		if r.From, err = parseJoinedLiteral(s); err == nil && s.accept("THRU", "THROUGH") {
			r.Thru, err = parseJoinedLiteral(s)
		}
		if err != nil {
			return err
		}
		it.clauses.values = append(it.clauses.values, r)
	}
	if it.Level == levelCondition && s.peek().is("WHEN", "FALSE") {
		for s.accept("WHEN", "SET", "TO", "FALSE", "IS") {
			continue
		}
		_, err = parseLiteral(s)
	}
	return err
}
