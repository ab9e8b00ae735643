// Package generated holds what AWS's API models and the providers' CRDs say of each
// kind: how calls name it, and which parameter sets which field. `make catalog`
// writes the data. A service is decoded when it is first asked for.
package generated

import (
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

//go:embed data/*.jsonl
var data embed.FS

// Entries are the generated entries of all services. They are safe for concurrent use.
type Entries struct {
	services map[string]func() *Service
	digest   string
}

// A Service holds the entries of one eventSource.
type Service struct {
	Kinds []*Kind
	// Unjoined lists the kinds that have no entry, each as its provider and name.
	Unjoined []string
	uses     map[string]bool
	calls    map[string][]*Call // by name, in lower case
}

// Load returns the entries.
func Load() (*Entries, error) {
	names, err := fs.Glob(data, "data/*.jsonl")
	if err != nil {
		return nil, err
	}
	// The generator writes the same facts in only one way, so the bytes stand for the meaning.
	e, digest := &Entries{services: map[string]func() *Service{}}, sha256.New()
	for _, name := range names {
		content, err := data.ReadFile(name)
		if err != nil {
			return nil, err
		}
		fmt.Fprintln(digest, name)
		digest.Write(content)
		e.services[strings.TrimSuffix(path.Base(name), ".jsonl")] = sync.OnceValue(func() *Service {
			service, err := decode(name)
			if err != nil {
				panic(fmt.Sprintf("%s: %v; run make catalog", name, err)) // a test decodes every file
			}
			return service
		})
	}
	e.digest = hex.EncodeToString(digest.Sum(nil)[:16])
	return e, nil
}

func decode(name string) (*Service, error) {
	file, err := data.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	s := &Service{uses: map[string]bool{}, calls: map[string][]*Call{}}
	for lines := jsontext.NewDecoder(file); ; {
		var line Line
		err := json.UnmarshalDecode(lines, &line, json.RejectUnknownMembers(true))
		if errors.Is(err, io.EOF) {
			return s, nil
		}
		if err != nil {
			return nil, err
		}
		s.add(line)
	}
}

func (s *Service) add(line Line) {
	for _, name := range line.Uses {
		s.uses[strings.ToLower(name)] = true
	}
	s.Unjoined = append(s.Unjoined, line.Unjoined...)
	if line.Kind != nil {
		s.Kinds = append(s.Kinds, line.Kind)
	}
	if call := line.Call; call != nil {
		call.index()
		s.Kinds[len(s.Kinds)-1].add(call)
		s.calls[strings.ToLower(call.Name)] = append(s.calls[strings.ToLower(call.Name)], call)
	}
}

// Digest changes whenever an entry does.
func (e *Entries) Digest() string { return e.digest }

// Service returns the entries of an eventSource without its domain. They may be empty.
func (e *Entries) Service(name string) *Service {
	if service, ok := e.services[name]; ok {
		return service()
	}
	return &Service{}
}

// All returns the entries of every service, for documents and tests.
func (e *Entries) All() (all []*Service) {
	for _, service := range e.services {
		all = append(all, service())
	}
	return all
}

// Kind returns the entry of a kind, as in Bucket.s3, or nil.
func (s *Service) Kind(provider, name string) *Kind {
	for _, kind := range s.Kinds {
		if kind.Provider == provider && strings.EqualFold(kind.Name, name) {
			return kind
		}
	}
	return nil
}

// Calls returns what a call does to each kind that it can change.
func (s *Service) Calls(name string) []*Call { return s.calls[strings.ToLower(name)] }

// Uses reports whether a call only uses a resource, as starting a job does.
func (s *Service) Uses(name string) bool { return s.uses[strings.ToLower(name)] }
