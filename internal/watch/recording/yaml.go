package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	syntax "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

// maxYAML is twice what etcd stores by default. To parse YAML takes up to a
// hundred times its size.
const maxYAML = 3 << 20

var errLargeYAML = fmt.Errorf("an object is larger than %d MiB of YAML; use -o json", maxYAML>>20)

// readYAML converts one document at a time or, in a List as kubectl lays it
// out, one item at a time.
func readYAML(r io.Reader, each func(entry) error) error {
	var (
		document, item []byte
		inList         bool
	)
	flush := func(text *[]byte) error {
		converted, err := convertYAML(*text)
		*text = (*text)[:0]
		if err != nil {
			return err
		}
		return readJSON(bytes.NewReader(converted), each)
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxYAML)
	for lines.Scan() {
		line := lines.Bytes()
		outermost := len(line) > 0 && line[0] != ' ' && line[0] != '#'
		if outermost && len(item) > 0 {
			if err := flush(&item); err != nil {
				return err
			}
		}
		switch {
		case bytes.HasPrefix(line, []byte("---")):
			if err := flush(&document); err != nil {
				return err
			}
			inList = false
		case len(item) > 0 || inList && bytes.HasPrefix(line, []byte("- ")):
			item = append(append(item, line...), '\n')
		default:
			document = append(append(document, line...), '\n')
			inList = string(line) == "items:" || inList && !outermost
		}
		if max(len(document), len(item)) > maxYAML {
			return errLargeYAML
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return errLargeYAML
	} else if err != nil {
		return err
	}
	if err := flush(&item); err != nil {
		return err
	}
	return flush(&document)
}

func convertYAML(text []byte) ([]byte, error) {
	if bytes.Count(text, []byte(","))+bytes.Count(text, []byte("\n")) > maxValues {
		return nil, errTooLarge
	}
	// A few aliases can expand to gigabytes, and kubectl writes none.
	if bytes.ContainsRune(text, '&') && !isAliasFree(text) {
		return nil, errors.New("the YAML is malformed or has aliases; pass it as kubectl prints it")
	}
	converted, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, fmt.Errorf("neither JSON nor YAML: %s", kube.OneLine(err))
	}
	return converted, nil
}

func isAliasFree(text []byte) bool {
	var tree syntax.Node
	err := syntax.Unmarshal(text, &tree)
	return err == nil && !hasAlias(&tree)
}

func hasAlias(n *syntax.Node) bool {
	return n.Kind == syntax.AliasNode || slices.ContainsFunc(n.Content, hasAlias)
}
