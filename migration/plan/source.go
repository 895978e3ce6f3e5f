package plan

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/segno-flow/segno/mainframe"
	"github.com/segno-flow/segno/mainframe/copybook"
	"github.com/segno-flow/segno/mainframe/dataset"
)

func (l *loader) sources() {
	for i, e := range l.top.key("sources").entries() {
		l.declare(e.key, e.name(), "a source")
		f := l.file.Sources[e.name()]
		s := l.readSource(e, f)
		s.Index, l.Sources = i, append(l.Sources, s)
		f.File, f.Copybook, f.CopyPath, f.LinkOnly = nil, "", nil, false // files may move, and linkOnly is a rule
		l.fingerprint(s.Name, f.sourceFile, describe(s.Book))
	}
	if len(l.Sources) == 0 {
		l.problems.Add(l.top.key("sources").at, "the plan has no sources, such as {person: {file: FILE, copybook: FILE, key: FIELD}}")
	}
	for _, e := range l.top.key("lookups").entries() {
		l.declare(e.key, e.name(), "a lookup")
		f := l.file.Lookups[e.name()]
		if len(f.Key) == 0 {
			l.problems.Add(e.key.at, "the lookup %s needs a key", e.name())
		}
		l.Lookups = append(l.Lookups, &Lookup{Name: e.name(), At: e.key.at, Source: l.readSource(e, f)})
	}
}

// describe lists what of a copybook decides how bytes are read, so that a new comment or level-88 name is no change.
func describe(book *copybook.Copybook) (items []string) {
	for i := 0; book != nil && i < len(book.Records); i++ {
		for it := range book.Records[i].All() {
			items = append(items, fmt.Sprint(it.Path(), it.Offset, it.Span(), it.Picture, it.Usage, it.SignLeading, it.SignSeparate))
		}
	}
	return items
}

func (l *loader) readSource(e entry, f sourceEntry) *Source {
	s := &Source{Name: e.name(), At: e.key.at, LinkOnly: f.LinkOnly, MayBeEmpty: f.MayBeEmpty}
	if len(f.File) == 0 || f.Copybook == "" {
		l.problems.Add(s.At, "%s needs a file and a copybook", s.Name)
		return s
	}
	for _, name := range f.File {
		s.Files = append(s.Files, l.locate(name))
	}
	bookOptions, err := f.bookOptions(l.locate)
	if !l.check(e.key, Reworded(err)) {
		return s
	}
	if s.Book, err = copybook.Load(l.locate(f.Copybook), bookOptions); !l.check(e.value.key("copybook"), Reworded(err)) {
		return s
	}
	if s.Options, err = f.options(); err == nil {
		s.Layout, err = mainframe.NewLayout(s.Book, s.Options)
	}
	if l.check(e.key, Reworded(err)) && len(f.Key) > 0 {
		if s.Key, err = newKey(s, f.Key); err == nil && s.Key.table != nil {
			err = fmt.Errorf("a record has one key, so it can't lie in the table %s", s.Key.table.Name)
		}
		l.check(e.value.key("key"), err)
	}
	return s
}

func (f sourceFile) bookOptions(locate func(string) string) (copybook.Options, error) {
	opts := copybook.Options{DecimalComma: f.DecimalComma, DoubleByteN: f.NSymbol == "dbcs", Bits: map[string][]copybook.BitField{}}
	if !slices.Contains([]string{"", "national", "dbcs"}, f.NSymbol) || !slices.Contains([]string{"", "ibm", "ieee"}, f.Float) {
		return opts, errors.New("nsymbol is national or dbcs, and float is ibm or ieee")
	}
	for _, folder := range f.CopyPath {
		opts.Paths = append(opts.Paths, locate(folder))
	}
	return opts, opts.AddBits(f.Bits...)
}

func (f sourceFile) options() (opts mainframe.Options, err error) {
	opts = mainframe.Options{
		Framing: dataset.Options{
			RDW: dataset.RDW(f.RDW), RecordLength: f.Lrecl, DataSet: f.Dataset, Plain: f.Plain,
			FileHeader: f.FileHeader, FileTrailer: f.FileTrailer, SkipFirst: f.SkipFirst, SkipLast: f.SkipLast,
			RecordHeader: f.RecordHeader, RecordTrailer: f.RecordTrailer,
		},
		CodePage: f.Codepage, Record: f.Record, Tables: mainframe.Tables(f.Tables), LengthField: f.LengthField, LengthAdjust: f.LengthAdjust,
		IEEE: f.Float == "ieee", LittleEndian: f.LittleEndian, KeepPadding: f.KeepPadding, PaddedNumbers: f.PaddedNumbers,
		AllowShort: f.AllowShort, IgnoreExtra: f.IgnoreExtra,
	}
	if opts.NullFill, err = hex.DecodeString(strings.Join(f.NullFill, "")); err != nil {
		return opts, errors.New("nullFill takes bytes in hexadecimal, such as [00, FF]")
	}
	err = errors.Join(opts.Framing.SetFormat(f.Recfm), opts.AddViews(f.Views...))
	return opts, err
}

// Open opens the source's files.
func (s *Source) Open() (*mainframe.Reader, error) {
	reader, err := mainframe.Open(s.Book, s.Options, s.Files...)
	if err != nil {
		return nil, fmt.Errorf("%s: the source %s: %w", s.At, s.Name, Reworded(err))
	}
	// Workers that never see the tape must read its records alike.
	if set, onTape := reader.DataSet(); onTape && reader.Variable() && s.Options.Framing.Format == "" && s.Options.LengthField == "" {
		reader.Close()
		return nil, fmt.Errorf("%s: the records of %s vary in length: give %s the recfm of its label", s.At, set, s.Name)
	}
	return reader, nil
}

// CheckFilled fails if the source, of which so many records were read, has none or has an empty file.
func (s *Source) CheckFilled(records int) error {
	for _, path := range s.Files {
		if info, err := os.Stat(path); !s.MayBeEmpty && (records == 0 || err == nil && info.Size() == 0) {
			return fmt.Errorf("%s has no records\nhint: see that it arrived whole, or give %s mayBeEmpty: true in the plan", path, s.Name)
		}
	}
	return nil
}

// Field finds a field by its name, perhaps after those of its groups.
func (s *Source) Field(name string) (*mainframe.Field, error) {
	f, err := s.Layout.Field(name)
	if err == nil {
		return f, nil
	}
	var known []string
	for f := range Fields(s.Layout.Root()) {
		if copybook.SameName(f.Name, name) {
			return nil, err // which says that the name is not unique
		}
		known = append(known, NameOf(f.Name))
	}
	return nil, fmt.Errorf("%s has no field %s%s", s.Name, name, Suggest(name, known))
}

// field finds what SOURCE.FIELD names.
func (l *loader) field(at place, path string) (source *Source, name string) {
	sourceName, name, found := strings.Cut(path, ".")
	if !found {
		l.problems.Add(at.at, "%q must have the form SOURCE.FIELD", path)
		return nil, ""
	}
	return l.source(at, sourceName), name
}
