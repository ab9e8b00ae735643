package watch

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	// maxObject is ten times what etcd stores by default, to allow for indentation.
	maxObject = 16 << 20
	// maxValues bounds an object once decoded, where a tiny value takes a whole struct.
	maxValues = 500_000
)

var (
	errTooLarge      = fmt.Errorf("an object is larger than %d MiB or has more than %d values, which no API server would store", maxObject>>20, maxValues)
	errNotKubernetes = errors.New("not a Kubernetes object or watch event; pass the output of kubectl get with -o json or -o yaml")
	errEmpty         = errors.New("the input is empty")
)

// An entry is one element of what kubectl prints: a watch event, or an object
// alone, in which case it has no Type.
type entry struct {
	Time   timestamp       `json:"time"`
	Type   watch.EventType `json:"type"`
	Object *object         `json:"object"`

	// text is all that an entry of a file has until it is decoded, which is most
	// of the work and so is done for many at once.
	text jsontext.Value
}

// readEntries calls each for every entry of a JSON or YAML stream, undecoded.
func readEntries(r io.Reader, each func(entry) error) error {
	meter := &meter{r: r}
	buffered := bufio.NewReaderSize(meter, 64<<10)
	start, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	counted := func(e entry) error {
		meter.read = 0
		return each(e)
	}
	switch start = bytes.TrimSpace(start); {
	case len(start) == 0 && err != nil:
		return errEmpty
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("[")):
		return readJSON(buffered, counted)
	}
	return readYAML(buffered, counted)
}

func readJSON(r io.Reader, each func(entry) error) error {
	d := entryDecoder{tokens: jsontext.NewDecoder(r, lenient()), each: each}
	for {
		var err error
		switch d.tokens.PeekKind() {
		case '{':
			err = d.object()
		case '[':
			err = d.array()
		case 'n': // an empty YAML document
			_, err = d.tokens.ReadToken()
		default:
			if _, err = d.tokens.ReadToken(); err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncation
				return nil
			} else if err == nil {
				err = errNotKubernetes
			}
		}
		if err != nil {
			return err
		}
	}
}

type entryDecoder struct {
	tokens  *jsontext.Decoder
	each    func(entry) error
	members []byte
}

// object reads a top-level object. If it is a List, its items are handed on one
// by one, so that a whole cluster need not fit into memory.
func (d *entryDecoder) object() error {
	if _, err := d.tokens.ReadToken(); err != nil {
		return err
	}
	list := false
	d.members = append(d.members[:0], '{')
	for d.tokens.PeekKind() != '}' {
		name, err := d.tokens.ReadValue()
		if err != nil {
			return err
		}
		if string(name) == `"items"` {
			list = true
			if err := d.array(); err != nil {
				return err
			}
			continue
		}
		d.members = append(append(d.members, name...), ':')
		value, err := d.tokens.ReadValue()
		if err != nil {
			return err
		}
		d.members = append(append(d.members, value...), ',')
	}
	if _, err := d.tokens.ReadToken(); err != nil || list {
		return err
	}
	return d.entry(append(bytes.TrimSuffix(d.members, []byte(",")), '}'))
}

func (d *entryDecoder) array() error {
	switch open, err := d.tokens.ReadToken(); {
	case err != nil || open.Kind() == 'n':
		return err
	case open.Kind() != '[':
		return errNotKubernetes
	}
	for d.tokens.PeekKind() != ']' {
		item, err := d.tokens.ReadValue()
		if err != nil {
			return err
		}
		if err := d.entry(item); err != nil {
			return err
		}
	}
	_, err := d.tokens.ReadToken()
	return err
}

func (d *entryDecoder) entry(text jsontext.Value) error {
	if text.Kind() != '{' {
		return errNotKubernetes
	}
	if bytes.Count(text, []byte(",")) > maxValues {
		return errTooLarge
	}
	return d.each(entry{text: text.Clone()})
}

func (e entry) decoded() (entry, error) {
	var either struct {
		entry
		object
	}
	if err := json.Unmarshal(e.text, &either, lenient()); err != nil {
		return e, plainly(err)
	}
	e = either.entry
	if e.Object == nil {
		e.Type, e.Object = "", &either.object // the type was an Event's or a Secret's own
	}
	if e.Object.Kind == "" && e.Object.Metadata.Name == "" {
		return e, errNotKubernetes
	}
	return e, nil
}

// A meter refuses to read more than one object's worth until it is reset.
type meter struct {
	r    io.Reader
	read int
}

// Read fills p, since the decoder does some work on all that it holds after each read.
func (m *meter) Read(p []byte) (n int, err error) {
	if m.read > maxObject {
		return 0, errTooLarge
	}
	for p = p[:min(len(p), 1<<20)]; n < len(p) && err == nil; {
		var more int
		more, err = m.r.Read(p[n:])
		n += more
	}
	m.read += n
	return n, err
}
