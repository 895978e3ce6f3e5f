package yamlfile

import "go.yaml.in/yaml/v4"

// Texts is a list of which a single item may be written without brackets.
type Texts []string

// UnmarshalYAML implements [yaml.Unmarshaler].
func (t *Texts) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*t = Texts{node.Value}
		return nil
	}
	return node.Decode((*[]string)(t))
}
