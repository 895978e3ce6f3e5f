package yamlfile

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Expanded is text with environment variables put in the place of ${NAME}. That happens after parsing, so a
// variable's value is never read as YAML. ${NAME:-text} has a default, and $${ stands for ${ itself.
type Expanded string

var variable = regexp.MustCompile(`\$\$\{|\$\{[^}]*\}`)

// UnmarshalYAML implements [yaml.Unmarshaler].
func (e *Expanded) UnmarshalYAML(node *yaml.Node) (err error) {
	*e = Expanded(variable.ReplaceAllStringFunc(node.Value, func(part string) string {
		if part == "$${" {
			return "${"
		}
		name, fallback, optional := strings.Cut(part[2:len(part)-1], ":-")
		value := cmp.Or(os.Getenv(name), fallback)
		if strings.Contains(fallback, "${") && err == nil {
			err = Errorf(node, "the default of %s can't hold another variable", name)
		} else if value == "" && !optional && err == nil {
			err = Errorf(node, "the environment variable %s is not set, or empty", name)
		}
		return value
	}))
	return err
}

// From returns the text as a path that starts from a folder, unless it is empty, absolute or a URL.
func (e Expanded) From(folder string) string {
	if path := string(e); path == "" || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	return filepath.Join(folder, string(e))
}
