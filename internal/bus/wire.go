package bus

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/parallel"
)

// FormatHeader holds the version of a message's format.
const FormatHeader = "Driftwindow-Format"

// Format 1 is a zstd frame of JSON lines, one for each piece of evidence.
const (
	format = "1"

	// messageBytes of JSON fit the default max_payload however badly they compress.
	messageBytes = 512 << 10
	// maxBodyBytes limits a message that holds one large piece. Kubernetes and
	// CloudTrail both stop at about a tenth of it.
	maxBodyBytes = 16 << 20
	// headerBytes of max_payload are kept free for headers.
	headerBytes = 4 << 10
	// linesAtOnce are decoded side by side.
	linesAtOnce = 1024
	// maxToken keeps a subject short enough that NATS does not hang up.
	maxToken = 256
)

type codec struct {
	encoder *zstd.Encoder
	decoder *zstd.Decoder
}

func newCodec() (codec, error) {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(messageBytes),
		zstd.WithEncoderConcurrency(2))
	if err != nil {
		return codec{}, err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxBodyBytes))
	return codec{encoder, decoder}, err
}

// encode turns a batch into messages, each about one control plane or account.
// Order is kept within each, except that coverage goes last: it must never
// arrive before the evidence that it covers.
func (c codec) encode(batch []drift.Evidence) ([]*nats.Msg, error) {
	pieces, err := parallel.Map(batch, pieceOf)
	if err != nil {
		return nil, err
	}
	var facts, coverage []piece
	for i, p := range pieces {
		if batch[i].Coverage != nil {
			coverage = append(coverage, p)
		} else {
			facts = append(facts, p)
		}
	}
	slices.SortStableFunc(facts, func(a, b piece) int { return cmp.Compare(a.subject, b.subject) })

	var (
		messages []*nats.Msg
		subject  string
		lines    [][]byte
		size     int
	)
	seal := func() {
		if size > 0 {
			body := bytes.Join(append(lines, nil), []byte("\n"))
			messages = append(messages, &nats.Msg{
				Subject: subject, Header: nats.Header{FormatHeader: {format}}, Data: c.encoder.EncodeAll(body, nil),
			})
		}
		lines, size = lines[:0], 0
	}
	for _, p := range append(facts, coverage...) {
		if p.subject != subject || size+len(p.line) >= messageBytes {
			seal()
		}
		subject, lines, size = p.subject, append(lines, p.line), size+len(p.line)+1
	}
	seal()
	return messages, nil
}

// A piece is evidence as it travels.
type piece struct {
	subject string
	line    []byte
}

func pieceOf(e drift.Evidence) (piece, error) {
	if err := e.Validate(); err != nil {
		return piece{}, err
	}
	line, err := json.Marshal(&e, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return piece{}, fmt.Errorf("evidence %q: %w", e.ID, err)
	}
	if len(line) >= maxBodyBytes {
		return piece{}, fmt.Errorf("evidence %q is larger than %d MiB", e.ID, maxBodyBytes>>20)
	}
	return piece{subjectOf(e), line}, nil
}

// decode returns a message's evidence and the size of its JSON. NATS permissions
// can restrict only the subject, so the evidence has to agree with it.
func (c codec) decode(subject string, header nats.Header, data []byte) (batch []drift.Evidence, size int, err error) {
	if got := header.Get(FormatHeader); got != format {
		return nil, 0, fmt.Errorf("the format is %.20q, but this reporter reads %q", got, format)
	}
	body, err := c.decoder.DecodeAll(data, nil)
	if err != nil {
		return nil, 0, fmt.Errorf("decompress: %w", err)
	}
	// In runs, so that a body of nothing but line ends is refused before it takes memory.
	run := make([][]byte, 0, linesAtOnce)
	for rest := body; len(rest) > 0; {
		for run = run[:0]; len(run) < linesAtOnce && len(rest) > 0; {
			var line []byte
			line, rest, _ = bytes.Cut(rest, []byte("\n"))
			run = append(run, line)
		}
		decoded, err := parallel.Map(run, func(line []byte) (drift.Evidence, error) {
			return decodeLine(subject, line)
		})
		batch = append(batch, decoded...)
		if err != nil {
			return nil, 0, fmt.Errorf("line %d: %w", len(batch)+1, err)
		}
	}
	if len(batch) == 0 {
		return nil, 0, errors.New("the message is empty")
	}
	return batch, len(body), nil
}

func decodeLine(subject string, line []byte) (e drift.Evidence, err error) {
	if err := json.Unmarshal(line, &e); err != nil {
		return e, err
	}
	if err := cmp.Or(e.Validate(), checkScope(e)); err != nil {
		return e, err
	}
	if want := subjectOf(e); want != subject {
		return e, fmt.Errorf("evidence %q belongs on the subject %s", e.ID, want)
	}
	return e, nil
}

// subjectOf says who reports on what: driftwindow.COLLECTOR.evidence.SOURCE.SCOPE,
// where the scope is a control plane or an account.
func subjectOf(e drift.Evidence) string {
	var scope drift.Scope
	switch plane, kubernetes := e.ControlPlane(); {
	case kubernetes:
		scope = drift.Scope{Source: drift.SourceKubernetes, ControlPlane: plane}
	case e.Call != nil:
		scope = e.Call.Scope()
	default:
		scope = e.Coverage.Scope
	}
	return subjectPrefix(e.Origin.Collector, scope.Source) + scopeToken(e, scope)
}

func subjectPrefix(collector string, source drift.Source) string {
	return "driftwindow." + token(collector) + ".evidence." + token(string(source)) + "."
}

// token makes any text one token of a subject or key, and no two texts the same
// one. Letters, digits, - and _ stand for themselves, and other bytes are =XX.
func token(text string) string {
	if text == "" {
		return "="
	}
	if len(text) <= maxToken && !strings.ContainsFunc(text, needsEscape) {
		return text
	}
	var escaped strings.Builder
	// Encoding replaces invalid UTF-8, and the subject must match what is decoded.
	for _, c := range []byte(string([]rune(text))) {
		if needsEscape(rune(c)) {
			fmt.Fprintf(&escaped, "=%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	if escaped.Len() > maxToken {
		return fmt.Sprintf("==%x", sha256.Sum256([]byte(escaped.String())))
	}
	return escaped.String()
}

func needsEscape(c rune) bool {
	plain := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_'
	return !plain
}
