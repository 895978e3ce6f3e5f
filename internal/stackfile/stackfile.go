// Package stackfile reads the YAML file that says how to bring up a stack.
package stackfile

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/segno-flow/segno/internal/coordinator/stack"
	"github.com/segno-flow/segno/internal/supervise"
	"github.com/segno-flow/segno/internal/yamlfile"
	"github.com/segno-flow/segno/protocol"
)

// File is a stack's file, checked, with its defaults filled in.
type File struct {
	Name     string
	Spec     protocol.StackSpec
	Programs map[string]*Program // of each member
	Flows    []string

	document *yamlfile.Document
}

// Program says how a member's processes are run.
type Program struct {
	Command Command // empty if it is started elsewhere
	Dir     string
	Env     []string // as NAME=value
	Restart Restart
	Signal  supervise.Signal
	Grace   time.Duration
	Queues  []string

	Ready   *Probe // nil if it speaks the protocol
	Address string // of a plain program
}

const defaultGrace = 10 * time.Second

type written struct {
	Name    string                       `yaml:"name"`
	Policy  policy                       `yaml:"policy"`
	Timeout time.Duration                `yaml:"timeout"`
	Silence time.Duration                `yaml:"silence"`
	Flows   []yamlfile.Expanded          `yaml:"flows"`
	Env     map[string]yamlfile.Expanded `yaml:"env"`
	Members map[string]writtenMember     `yaml:"members"`
}

type writtenMember struct {
	Command  Command                      `yaml:"command"`
	Dir      yamlfile.Expanded            `yaml:"dir"`
	Env      map[string]yamlfile.Expanded `yaml:"env"`
	Provides yamlfile.Texts               `yaml:"provides"`
	Needs    yamlfile.Texts               `yaml:"needs"`
	Queues   yamlfile.Texts               `yaml:"queues"`
	Optional bool                         `yaml:"optional"`
	Replicas int                          `yaml:"replicas"`
	Restart  Restart                      `yaml:"restart"`
	Signal   stopSignal                   `yaml:"signal"`
	Grace    time.Duration                `yaml:"grace"`
	Address  yamlfile.Expanded            `yaml:"address"`
	Ready    writtenProbe                 `yaml:"ready"`
}

type policy protocol.StackPolicy

// UnmarshalYAML implements [yaml.Unmarshaler].
func (p *policy) UnmarshalYAML(node *yaml.Node) error {
	if err := (*protocol.StackPolicy)(p).UnmarshalText([]byte(node.Value)); err != nil {
		return yamlfile.Errorf(node, "%v", err)
	}
	return nil
}

// Read reads a file, and reports each of its mistakes with the line. Paths in it start from its folder.
func Read(path string) (*File, error) {
	var w written
	document, err := yamlfile.ReadDocument(path, &w)
	if err != nil {
		return nil, err
	}
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	f := &File{Name: cmp.Or(w.Name, nameFor(path, folder)), Programs: map[string]*Program{}, document: document, Spec: protocol.StackSpec{
		Members: map[string]protocol.MemberSpec{}, Policy: protocol.StackPolicy(w.Policy),
		Timeout: protocol.Duration(w.Timeout), Silence: protocol.Duration(w.Silence),
	}}
	found := checkEnv(w.Env, "env")
	if err := stack.CheckName(f.Name); err != nil {
		found.add(err.Error(), "name")
	}
	for _, flows := range w.Flows {
		f.Flows = append(f.Flows, flows.From(filepath.Dir(path)))
	}
	for _, name := range slices.Sorted(maps.Keys(w.Members)) {
		m := w.Members[name]
		plain := document.Has("members", name, "ready")
		f.Spec.Members[name] = protocol.MemberSpec{Provides: m.Provides, Needs: m.Needs, Optional: m.Optional, Replicas: m.Replicas, Plain: plain}
		f.Programs[name] = m.program(folder, w.Env, plain)
		found = append(found, m.check(name, f.Programs[name], document)...)
	}
	return f, f.errorOf(append(found, stack.Check(f.Spec)...))
}

var notInNames = regexp.MustCompile(`^\W+|[^\w.-]+`)

// nameFor names a stack after its file, or after the folder if the file is just stack.yaml.
func nameFor(path, folder string) string {
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), ".stack")
	if strings.EqualFold(name, "stack") {
		name = filepath.Base(folder)
	}
	return cmp.Or(strings.Trim(notInNames.ReplaceAllString(name, "-"), "-"), "stack")
}

func (m writtenMember) program(folder string, common map[string]yamlfile.Expanded, plain bool) *Program {
	p := &Program{
		Command: m.Command, Dir: cmp.Or(m.Dir.From(folder), folder), Restart: m.Restart, Grace: cmp.Or(m.Grace, defaultGrace),
		Signal: cmp.Or(supervise.Signal(m.Signal), supervise.Terminate), Queues: m.Queues, Address: string(m.Address),
	}
	for _, env := range []map[string]yamlfile.Expanded{common, m.Env} {
		for _, name := range slices.Sorted(maps.Keys(env)) {
			p.Env = append(p.Env, name+"="+string(env[name]))
		}
	}
	if plain {
		p.Ready = m.Ready.probe()
		p.Address = cmp.Or(p.Address, p.Ready.address())
	}
	return p
}

func (f *File) errorOf(found []stack.Fault) error {
	line := func(fault stack.Fault) int { return f.document.Line(fault.Path...) }
	slices.SortStableFunc(found, func(a, b stack.Fault) int { return line(a) - line(b) })
	var errs []error
	for _, fault := range found {
		errs = append(errs, f.document.Error(fault.Message, fault.Path...))
	}
	return errors.Join(errs...)
}
