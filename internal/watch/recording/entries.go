package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/driftwindow/driftwindow/internal/controller/kube"
)

const (
	// maxObject is ten times what etcd stores by default, to allow for indentation.
	maxObject = 16 << 20
	// maxValues bounds an object once decoded, where a tiny value takes a whole struct.
	maxValues = 500_000
)

var (
	errTooLarge = fmt.Errorf("an object is larger than %d MiB or has more than %d values, "+
		"which no API server would store", maxObject>>20, maxValues)
	errNotKubernetes = errors.New(
		"not a Kubernetes object or watch event; pass the output of kubectl get with -o json or -o yaml")
	errEmpty = errors.New("the input is empty")
)

// An entry is one element of what kubectl prints: a watch event, or an object
// alone, in which case it has no Type.
type entry struct {
	Time   kube.Timestamp  `json:"time"`
	Type   watch.EventType `json:"type"`
	Object *kube.Object    `json:"object"`

	size int // of its text in a file
	// clockError is what stays uncertain of a Time that was corrected.
	clockError time.Duration
}

// readEntries calls each for every entry of a JSON or YAML stream.
func readEntries(r io.Reader, each func(entry) error) error {
	limited := &limitReader{r: r}
	buffered := bufio.NewReaderSize(limited, 64<<10)
	start, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	counted := func(e entry) error {
		limited.read, limited.commas = 0, 0
		return each(e)
	}
	start = bytes.TrimSpace(start)
	switch {
	case len(start) == 0 && err != nil:
		return errEmpty
	case bytes.HasPrefix(start, []byte("{")), bytes.HasPrefix(start, []byte("[")):
		return readJSON(buffered, counted)
	}
	return readYAML(buffered, counted)
}

func readJSON(r io.Reader, each func(entry) error) error {
	d := entryDecoder{tokens: jsontext.NewDecoder(r, kube.Lenient()), each: each}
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
			_, err = d.tokens.ReadToken()
			if err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncation
				return nil
			}
			err = cmp.Or(err, errNotKubernetes)
		}
		if err != nil {
			return err
		}
	}
}

type entryDecoder struct {
	tokens *jsontext.Decoder
	each   func(entry) error
}

// entryOrObject is what stands at the top of an entry, or of an object alone.
type entryOrObject struct {
	entry
	kube.Object
}

// items hands on a List's items one by one, so that a whole cluster need not fit into memory.
type items struct {
	decoder *entryDecoder
	found   bool
	fault   error // as it was, before the library wraps it
}

// UnmarshalJSONFrom reads from the entryDecoder's own tokens, which are those that it is given.
func (i *items) UnmarshalJSONFrom(*jsontext.Decoder) error {
	i.found, i.fault = true, i.decoder.array()
	return i.fault
}

// object reads a top-level object, which may be a List.
func (d *entryDecoder) object() error {
	var top struct {
		entryOrObject
		Items items `json:"items"`
	}
	top.Items.decoder = d
	start := d.tokens.InputOffset()
	err := kube.ExplainTypeError(json.UnmarshalDecode(d.tokens, &top))
	if err != nil || top.Items.found {
		return cmp.Or(top.Items.fault, err)
	}
	return d.entry(&top.entryOrObject, start)
}

func (d *entryDecoder) array() error {
	open, err := d.tokens.ReadToken()
	switch {
	case err != nil || open.Kind() == 'n':
		return err
	case open.Kind() != '[':
		return errNotKubernetes
	}
	for d.tokens.PeekKind() != ']' {
		var item entryOrObject
		start, kind := d.tokens.InputOffset(), d.tokens.PeekKind()
		if kind != '{' {
			return cmp.Or(d.tokens.SkipValue(), errNotKubernetes)
		}
		if err := json.UnmarshalDecode(d.tokens, &item); err != nil {
			return kube.ExplainTypeError(err)
		}
		if err := d.entry(&item, start); err != nil {
			return err
		}
	}
	_, err = d.tokens.ReadToken()
	return err
}

func (d *entryDecoder) entry(read *entryOrObject, start int64) error {
	e := read.entry
	if e.Object == nil {
		e.Type, e.Object = "", &read.Object // the type was an Event's or a Secret's own
	}
	if e.Object.Kind == "" && e.Object.Metadata.Name == "" {
		return errNotKubernetes
	}
	e.size = int(d.tokens.InputOffset() - start)
	return d.each(e)
}

// A limitReader refuses to read more than one object's worth until it is reset.
type limitReader struct {
	r            io.Reader
	read, commas int
}

// Read fills p, since the decoder does some work on all that it holds after each read.
func (m *limitReader) Read(p []byte) (n int, err error) {
	if m.read > maxObject {
		return 0, errTooLarge
	}
	for p = p[:min(len(p), 1<<20)]; n < len(p) && err == nil; {
		var more int
		more, err = m.r.Read(p[n:])
		n += more
	}
	m.read += n
	m.commas += bytes.Count(p[:n], []byte(","))
	if m.commas > maxValues {
		return 0, errTooLarge
	}
	return n, err
}
