// Package aws emulates one AWS account. It keeps a few kinds of resource,
// records every call on them as CloudTrail would, and serves that record to the
// AWS SDK. It shares no code with the product, so that it can judge it.
package aws

import (
	"crypto/rand"
	"encoding/hex"
	"errors"
	"slices"
	"sync"
	"time"
)

// Where the resources live. IAM logs in a region of its own, as on AWS.
const (
	Account      = "111122223333"
	Region       = "eu-west-1"
	GlobalRegion = "us-east-1"
)

// A Fault is the error code of a failed call.
type Fault string

// The faults. Each service has codes of its own; these stand for them all.
const (
	ErrNotFound Fault = "ResourceNotFoundException"
	ErrExists   Fault = "ResourceAlreadyExistsException"
	ErrDenied   Fault = "AccessDenied"
)

func (f Fault) Error() string { return string(f) }

// Reads are kept for a short time only, since a provider makes them for ever.
const (
	readRetention = 10 * time.Minute
	pruneEvery    = 4096
)

// A Cloud is an account. It is safe for concurrent use.
type Cloud struct {
	mu     sync.Mutex
	calls  []Call
	made   int
	denied map[permission]bool

	buckets   table[Bucket]
	groups    table[SecurityGroup]
	queues    table[Queue]
	roles     table[Role]
	databases table[Database]
	functions table[Function]
}

type permission struct{ role, call string }

// New returns an empty account.
func New() *Cloud {
	return &Cloud{
		denied:  map[permission]bool{},
		buckets: table[Bucket]{}, groups: table[SecurityGroup]{}, queues: table[Queue]{},
		roles: table[Role]{}, databases: table[Database]{}, functions: table[Function]{},
	}
}

// A Call is the truth about one request.
type Call struct {
	ID, Service, Name, Region string
	// Target is the name, ID or URL by which the call addressed its resource.
	Target string
	By     Identity
	Write  bool
	Err    error
	// Time is when the call took effect. CloudTrail keeps only its second.
	Time time.Time

	serial int
	record string
}

// Writes returns the successful writes on a target, oldest first.
func (c *Cloud) Writes(target string) []Call {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.calls), func(call Call) bool {
		return call.Target != target || !call.Write || call.Err != nil
	})
}

// Deny makes a role's calls of one name fail, until allow is called.
func (c *Cloud) Deny(who Identity, call string) (allow func()) {
	set := func(denied bool) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.denied[permission{who.Role, call}] = denied
	}
	set(true)
	return func() { set(false) }
}

// A Session makes calls as one identity.
type Session struct {
	cloud *Cloud
	who   Identity
}

// As returns a session.
func (c *Cloud) As(who Identity) Session { return Session{c, who} }

// An object is a piece of a CloudTrail record.
type object = map[string]any

// A request is a call before it is made.
type request struct {
	service, name, target string
	read                  bool
	parameters            object
	// response is recorded only if the call succeeds.
	response object
}

// do makes a call: it applies the effect and records it, as one step.
func (s Session) do(r request, effect func() error) error {
	c := s.cloud
	c.mu.Lock()
	defer c.mu.Unlock()
	call := Call{
		ID: newUUID(), Service: r.service, Name: r.name, Region: Region, Target: r.target, By: s.who, Write: !r.read,
		Err: ErrDenied,
	}
	if r.service == "iam" {
		call.Region = GlobalRegion
	}
	if !c.denied[permission{s.who.Role, r.name}] {
		call.Err = effect()
	}
	c.made++
	call.Time, call.serial = time.Now().UTC(), c.made
	var err error
	call.record, err = record(call, r)
	c.calls = append(c.calls, call)
	if c.made%pruneEvery == 0 {
		c.calls = slices.DeleteFunc(c.calls, func(old Call) bool {
			return !old.Write && time.Since(old.Time) > readRetention
		})
	}
	return errors.Join(call.Err, err)
}

// A table holds the resources of one kind by the target of their calls. Their
// maps and slices are replaced and never changed, so that copies can be handed out.
type table[T any] map[string]T

func (t table[T]) create(s Session, r request, resource T) error {
	return s.do(r, func() error {
		if _, ok := t[r.target]; ok {
			return ErrExists
		}
		t[r.target] = resource
		return nil
	})
}

func (t table[T]) change(s Session, r request, change func(*T) error) error {
	return s.do(r, func() error {
		resource, ok := t[r.target]
		if !ok {
			return ErrNotFound
		}
		if err := change(&resource); err != nil {
			return err
		}
		t[r.target] = resource
		return nil
	})
}

func (t table[T]) get(s Session, r request) (found T, err error) {
	r.read = true
	err = t.change(s, r, func(resource *T) error {
		found = *resource
		return nil
	})
	return found, err
}

func (t table[T]) remove(s Session, r request) error {
	return s.do(r, func() error {
		if _, ok := t[r.target]; !ok {
			return ErrNotFound
		}
		delete(t, r.target)
		return nil
	})
}

func including[T comparable](set *[]T, member T) error {
	if slices.Contains(*set, member) {
		return ErrExists
	}
	*set = append(slices.Clone(*set), member)
	return nil
}

func excluding[T comparable](set *[]T, member T) error {
	i := slices.Index(*set, member)
	if i < 0 {
		return ErrNotFound
	}
	*set = slices.Concat((*set)[:i], (*set)[i+1:])
	return nil
}

func randomHex(digits int) string {
	random := make([]byte, digits)
	_, _ = rand.Read(random) // It never fails.
	return hex.EncodeToString(random)[:digits]
}

func newUUID() string {
	return randomHex(8) + "-" + randomHex(4) + "-" + randomHex(4) + "-" + randomHex(4) + "-" + randomHex(12)
}
