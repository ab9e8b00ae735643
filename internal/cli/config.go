package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"go.yaml.in/yaml/v3"
)

const maxConfigBytes = 1 << 20

// configFile is the --config flag.
type configFile string

// BeforeResolve gives the file's settings to the flags that have no value yet.
func (configFile) BeforeResolve(ctx *kong.Context, trace *kong.Path) error {
	path, _ := ctx.FlagValue(trace.Flag).(configFile)
	if path == "" {
		return nil
	}
	settings, err := readConfig(kong.ExpandPath(string(path)), ctx.Model)
	if err != nil {
		return fmt.Errorf("--config %s: %w", path, err)
	}
	ctx.AddResolver(kong.ResolverFunc(func(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
		values := settings[flag.Name]
		if len(values) == 0 || slices.ContainsFunc(flag.Envs, isSet) {
			return nil, nil
		}
		return argument(flag, values)
	}))
	return nil
}

// readConfig returns the values that a file gives to each flag. They stay text,
// as on the command line, so that an account ID keeps its leading zeros.
func readConfig(path string, app *kong.Application) (map[string][]string, error) {
	document, err := readYAML(path)
	if err != nil {
		return nil, err
	}
	names := flagNames(app.Node)
	settings := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(document)) {
		node := document[key]
		name, known := names[fold(key)]
		if !known {
			return nil, fmt.Errorf("line %d: %s has no flag %q", node.Line, app.Name, key)
		}
		if _, twice := settings[name]; twice {
			return nil, fmt.Errorf("line %d: %q is set twice", node.Line, name)
		}
		var (
			one  *string
			many []string
		)
		if node.Decode(&one) == nil && one != nil {
			many = []string{*one}
		} else if node.Decode(&many) != nil {
			return nil, fmt.Errorf("line %d: %q takes a value or a list of values", node.Line, key)
		}
		settings[name] = many
	}
	return settings, nil
}

func readYAML(path string) (map[string]yaml.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()

	var document, next map[string]yaml.Node
	limited := &io.LimitedReader{R: file, N: maxConfigBytes}
	decoder := yaml.NewDecoder(limited)
	err = decoder.Decode(&document)
	if err == nil {
		err = decoder.Decode(&next)
	}
	switch {
	case limited.N == 0:
		return nil, errors.New("the file is 1 MiB or larger")
	case len(next) > 0:
		return nil, errors.New("the file holds several YAML documents; merge them")
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fmt.Errorf(`expected lines of "flag-name: value": %s`,
			strings.Join(strings.Fields(err.Error()), " "))
	}
	return document, nil
}

// argument spells a setting as the command line would.
func argument(flag *kong.Flag, values []string) (any, error) {
	switch {
	case flag.IsSlice() && flag.Tag.Sep != -1:
		return kong.JoinEscaped(values, flag.Tag.Sep), nil
	case len(values) == 1:
		return values[0], nil
	case !flag.IsSlice():
		return nil, errors.New("the --config file gives a list, but this flag takes one value")
	}
	list := make([]any, len(values))
	for i, value := range values {
		list[i] = value
	}
	return list, nil
}

// flagNames returns the flags of every command, since one file serves them all.
func flagNames(node *kong.Node) map[string]string {
	names := map[string]string{}
	for _, flag := range node.Flags {
		names[fold(flag.Name)] = flag.Name
	}
	for _, child := range node.Children {
		maps.Copy(names, flagNames(child))
	}
	return names
}

// fold makes data-dir, data_dir and dataDir the same name.
func fold(name string) string {
	return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(name))
}

func isSet(variable string) bool {
	_, set := os.LookupEnv(variable)
	return set
}
