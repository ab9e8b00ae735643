package notify

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"go.yaml.in/yaml/v3"

	"github.com/driftwindow/driftwindow/internal/policy"
	"github.com/driftwindow/driftwindow/internal/text"
	"github.com/driftwindow/driftwindow/internal/text/yamldoc"
)

// maxWebhooks bounds the consumers, each of which reads every live event.
const maxWebhooks = 200

// A Format is what a webhook is sent.
type Format string

// The formats.
const (
	CloudEvents Format = "cloudevents"
	Slack       Format = "slack"
)

var errNoURL = errors.New("it holds no URL like https://host.example.com/path")

// A Webhook is a receiver, and the incidents that it wants to hear of. It knows
// only where its secrets are.
type Webhook struct {
	Name   string
	Format Format

	selector    policy.Selector
	url, secret source
}

// Load reads a file of webhooks, and checks their URLs and secrets.
func Load(path string) (hooks []Webhook, err error) {
	listed := false
	file, err := text.ReadFile(path)
	if err == nil {
		err = policy.CheckNegations(file.Text)
	}
	if err == nil {
		err = yamldoc.Each(file.Text, []string{"webhooks"}, func(top yamldoc.Entry) error {
			listed = listed || top.Values["webhooks"] != nil
			for _, node := range top.List("webhooks") {
				hook, err := webhookOf(node, filepath.Dir(path))
				switch {
				case err != nil:
					return err
				case slices.ContainsFunc(hooks, func(other Webhook) bool { return other.Name == hook.Name }):
					return yamldoc.At(node).Errorf("two webhooks are named %q", hook.Name)
				case len(hooks) == maxWebhooks:
					return yamldoc.At(node).Errorf("there are more than %d webhooks: let one receiver pass notices on",
						maxWebhooks)
				}
				hooks = append(hooks, hook)
			}
			return nil
		})
	}
	// A file that was emptied by mistake must not remove every webhook.
	if err == nil && !listed {
		err = errors.New("it is empty: to have none, write webhooks: []")
	}
	if err != nil {
		return nil, fmt.Errorf("webhooks %s: %w", path, err)
	}
	return hooks, nil
}

// webhookOf quotes no value that it refuses, since a secret may have been put there.
func webhookOf(node *yaml.Node, dir string) (Webhook, error) {
	e, err := yamldoc.EntryOf(node, "name", "format", "when", "url", "urlFile", "urlEnv", "secretFile", "secretEnv")
	if err != nil {
		return Webhook{}, err
	}
	name, nameErr := e.Get("name", true)
	format, formatErr := e.Get("format", true)
	when, whenErr := e.Get("when", false)
	address, urlErr := sourceOf(e, dir, "url", "urlFile", "urlEnv")
	secret, secretErr := sourceOf(e, dir, "secretFile", "secretEnv")
	if err := cmp.Or(nameErr, formatErr, whenErr, urlErr, secretErr); err != nil {
		return Webhook{}, err
	}
	w := Webhook{
		Name: strings.ToLower(name.Text), Format: Format(strings.ToLower(format.Text)), url: address, secret: secret,
	}
	switch {
	case !regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,62}$`).MatchString(w.Name):
		return w, name.Errorf("name must be up to 63 of a-z, 0-9, - and _, such as billing-slack")
	case w.Format != CloudEvents && w.Format != Slack:
		return w, format.Errorf("format is neither %s nor %s", CloudEvents, Slack)
	case address.key == "":
		return w, e.Errorf("%s needs urlFile, urlEnv or url", w.Name)
	case w.Format == Slack && address.key == "url":
		return w, address.Errorf("a Slack URL is a secret: name its file as urlFile, or its variable as urlEnv")
	case w.Format == Slack && secret.key != "":
		return w, secret.Errorf("Slack checks no signature: remove %s", secret.key)
	case w.Format == CloudEvents && secret.key == "":
		return w, e.Errorf("%s needs secretFile or secretEnv, to sign with", w.Name)
	}
	w.selector, err = policy.NewSelector(when)
	if err != nil {
		return w, err
	}
	_, err = w.address()
	if err == nil && w.Format == CloudEvents {
		_, err = w.signers()
	}
	return w, err
}

// A source is a value, or the file or variable that holds it.
type source struct {
	yamldoc.Scalar
	key string
}

// sourceOf returns whichever of some keys is given, if any.
func sourceOf(e yamldoc.Entry, dir string, keys ...string) (s source, _ error) {
	for _, key := range keys {
		switch value, err := e.Get(key, false); {
		case err != nil:
			return s, err
		case value.Text != "" && s.key != "":
			return s, value.Errorf("both %s and %s are given: keep one", s.key, key)
		case value.Text != "":
			s = source{value, key}
		}
	}
	if strings.HasSuffix(s.key, "File") && !filepath.IsAbs(s.Text) {
		s.Text = filepath.Join(dir, s.Text)
	}
	return s, nil
}

// read is called for each attempt, so that a file can be replaced without a restart.
func (s source) read() (string, error) {
	value := s.Text
	switch {
	case strings.HasSuffix(s.key, "Env"):
		value = os.Getenv(s.Text)
		if value == "" {
			return "", s.Errorf("%s names no variable that is set", s.key)
		}
	case strings.HasSuffix(s.key, "File"):
		file, err := text.ReadFile(s.Text)
		if err != nil {
			return "", s.Errorf("%s: %v", s.key, err)
		}
		value = file.Text
	}
	return strings.TrimSpace(value), nil
}

func (w Webhook) address() (string, error) {
	address, err := w.url.read()
	if err != nil {
		return "", err
	}
	switch u, err := url.Parse(address); {
	case err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" ||
		strings.Contains(address, " "):
		return "", w.url.Errorf("%s: %v", w.url.key, errNoURL)
	case u.User != nil && w.url.key == "url":
		return "", w.url.Errorf(
			"a URL with a password is a secret: name its file as urlFile, or its variable as urlEnv")
	case u.Scheme == "http" && w.Format == Slack && !text.IsLoopback(u.Hostname()):
		return "", w.url.Errorf("%s: a Slack URL must begin with https://", w.url.key)
	}
	return address, nil
}

// signers returns one for each secret. There are two while one replaces the other.
func (w Webhook) signers() (signers []*standardwebhooks.Webhook, _ error) {
	secrets, err := w.secret.read()
	if err != nil {
		return nil, err
	}
	unfit := w.secret.Errorf(`%s must hold whsec_ and 24 to 64 bytes in base64, such as this prints: `+
		`echo "whsec_$(openssl rand -base64 32)"`, w.secret.key)
	for secret := range strings.FieldsSeq(secrets) {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
		if err != nil || len(key) < 24 || len(key) > 64 || !strings.HasPrefix(secret, "whsec_") {
			return nil, unfit
		}
		signer, err := standardwebhooks.NewWebhookRaw(key)
		if err != nil {
			return nil, unfit
		}
		signers = append(signers, signer)
	}
	if len(signers) == 0 {
		return nil, unfit
	}
	return signers, nil
}
