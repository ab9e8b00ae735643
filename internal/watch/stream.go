package watch

import (
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
)

// A notice carries an object through the Reflector, which reads only its version.
type notice struct {
	metav1.PartialObjectMetadata
	object *object
}

// A stream decodes the body of a watch.
type stream struct {
	body   io.ReadCloser
	tokens *jsontext.Decoder
	broke  func(error)
}

// newStream tells broke why the watch ended, unless it simply ran out. The
// Reflector would only log that.
func newStream(body io.ReadCloser, broke func(error)) *stream {
	return &stream{body: body, tokens: jsontext.NewDecoder(body, lenient()), broke: broke}
}

func (s *stream) Decode() (watch.EventType, runtime.Object, error) {
	kind, n, err := s.next()
	if err != nil {
		s.end(err)
		return "", nil, io.EOF
	}
	return kind, n, nil
}

func (s *stream) end(cause error) {
	if !errors.Is(cause, io.EOF) {
		s.broke(cause)
	}
}

func (s *stream) next() (watch.EventType, *notice, error) {
	text, err := s.tokens.ReadValue()
	if err != nil {
		return "", nil, err
	}
	var e entry
	if err := json.Unmarshal(text, &e, lenient()); err != nil {
		return "", nil, err
	}
	if e.Type == watch.Error || e.Object == nil {
		var failure struct {
			Status metav1.Status `json:"object"`
		}
		if err := json.Unmarshal(text, &failure, lenient()); err != nil {
			return "", nil, err
		}
		return "", nil, &apierrors.StatusError{ErrStatus: failure.Status}
	}
	n := &notice{object: e.Object}
	n.ResourceVersion = e.Object.Metadata.ResourceVersion
	return e.Type, n, nil
}

func (s *stream) Close() { s.body.Close() }
