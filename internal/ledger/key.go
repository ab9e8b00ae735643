package ledger

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/note"

	"github.com/driftwindow/driftwindow/internal/text"
)

const (
	keyName      = "driftwindow"
	secretPrefix = "PRIVATE+KEY+"
	// maxKeyFile is room for hundreds of keys.
	maxKeyFile = 64 << 10
)

// The ways in which a signature fails.
var (
	ErrOtherKey = errors.New("it was signed with another key")
	ErrAltered  = errors.New("it was changed after it was signed")
)

// A Key signs for one installation.
type Key struct {
	signer note.Signer
	public string
	seal   [sha256.Size]byte
	// Trusted holds its public half, and those of the keys that it replaced.
	Trusted PublicKeys
}

// MakeKey writes a new key to a file that only its owner can read, and the
// public half beside it. It fails with fs.ErrExist rather than replace a key.
func MakeKey(file string) error {
	secret, public, err := note.GenerateKey(rand.Reader, keyName)
	if err != nil {
		return err
	}
	// A crash must not leave half a key under the name.
	draft, err := os.CreateTemp(filepath.Dir(file), ".key-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(secret + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), file); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(file))
	if err == nil {
		_ = dir.Sync() // which not every file system can
		dir.Close()
	}
	return os.WriteFile(PublicFile(file), []byte(public+"\n"), 0o644)
}

// PublicFile is where MakeKey puts the public half of a key.
func PublicFile(file string) string { return strings.TrimSuffix(file, ".key") + ".pub" }

// ReadKey reads a private key, which public keys of its predecessors may follow.
func ReadKey(file string) (*Key, error) {
	words, err := readWords(file)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(words, isSecret)
	if i < 0 {
		return nil, fmt.Errorf("%s holds no private key: give the file that reporter keygen made, not its public half",
			file)
	}
	secret := words[i]
	signer, err := note.NewSigner(secret)
	if err != nil {
		return nil, fmt.Errorf("the private key in %s is damaged: restore it from a copy", file)
	}
	// NewSigner has checked this form: PRIVATE+KEY+name+hash+base64(algorithm, seed).
	seed, _ := base64.StdEncoding.DecodeString(strings.SplitN(secret, "+", 5)[4])
	k := &Key{signer: signer, seal: sha256.Sum256([]byte("seal\n" + secret))}
	half, _ := ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey)
	k.public, err = note.NewEd25519VerifierKey(signer.Name(), half)
	if err != nil {
		return nil, err
	}
	words[i] = k.public
	k.Trusted, err = parsePublicKeys(file, words)
	return k, err
}

// Public returns the public half, as a line of a key file.
func (k *Key) Public() string { return k.public }

// Sign returns text, which must end in a newline, with a signature below it.
func (k *Key) Sign(text string) (string, error) {
	signed, err := note.Sign(&note.Note{Text: text}, k.signer)
	return string(signed), err
}

// Seal authenticates working data that is no part of the record. Only the holder
// of the key can check a seal.
func (k *Key) Seal(parts ...string) string {
	mac := hmac.New(sha256.New, k.seal[:])
	for _, part := range parts {
		fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return base64.RawStdEncoding.EncodeToString(mac.Sum(nil)[:16])
}

// Fingerprint is the form of a public key that people compare.
func Fingerprint(public string) string {
	sum := sha256.Sum256([]byte(public))
	return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
}

// PublicKeys are the keys whose signatures are accepted.
type PublicKeys []string

// ReadPublicKeys reads a file of public keys, one a line.
func ReadPublicKeys(file string) (PublicKeys, error) {
	words, err := readWords(file)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(words, isSecret) {
		return nil, fmt.Errorf("%s is a private key, which must stay with the reporter: use its public half, %s",
			file, filepath.Base(PublicFile(file)))
	}
	return parsePublicKeys(file, words)
}

func parsePublicKeys(file string, words []string) (PublicKeys, error) {
	for _, word := range words {
		if _, err := note.NewVerifier(word); err != nil {
			return nil, fmt.Errorf("%s holds something that is not a public key such as %s+1a2b3c4d+AQ…", file, keyName)
		}
	}
	if len(words) == 0 {
		return nil, fmt.Errorf("%s holds no key", file)
	}
	slices.Sort(words)
	return slices.Compact(words), nil
}

// Open returns the text of a note that one of the keys has signed.
func (r PublicKeys) Open(signed string) (string, error) {
	verifiers := make([]note.Verifier, len(r))
	for i, public := range r {
		var err error
		verifiers[i], err = note.NewVerifier(public)
		if err != nil {
			return "", err
		}
	}
	opened, err := note.Open([]byte(signed), note.VerifierList(verifiers...))
	if _, unknown := errors.AsType[*note.UnverifiedNoteError](err); unknown {
		return "", ErrOtherKey
	}
	// A note may have more signatures, but ours never do.
	if err != nil || strings.Count(signed[len(opened.Text):], "\n") != 2 {
		return "", ErrAltered
	}
	return opened.Text, nil
}

func isSecret(word string) bool { return strings.HasPrefix(word, secretPrefix) }

// readWords takes a key file however an editor or a mail program saved it.
func readWords(file string) ([]string, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var content []byte
	decoded, err := text.Open(f)
	if err == nil {
		content, err = io.ReadAll(io.LimitReader(decoded, maxKeyFile))
	}
	if _, named := errors.AsType[*fs.PathError](err); err != nil && !named {
		err = fmt.Errorf("read %s: %w", file, err)
	}
	return strings.Fields(string(content)), err
}
