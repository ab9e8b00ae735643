package correlate

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"slices"
	"unique"

	"github.com/klauspost/compress/snappy"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A pack is some evidence in a fraction of its memory, with little for the garbage collector to trace.
type pack struct {
	compressed []byte
	// texts are the observations' specs and statuses. They are large and seldom
	// change, so each is kept once, packed or opened.
	texts []unique.Handle[drift.JSON]
}

func textsOf(o *drift.Observation) [3]*drift.JSON {
	return [...]*drift.JSON{&o.ForProvider, &o.InitProvider, &o.AtProvider}
}

// A packer makes and opens packs, which never leave the process. It is not safe for concurrent use.
type packer struct {
	stream  bytes.Buffer
	encoder *gob.Encoder
	decoder *gob.Decoder
	scratch []byte
}

func newPacker() *packer {
	p := &packer{}
	p.encoder, p.decoder = gob.NewEncoder(&p.stream), gob.NewDecoder(&p.stream)
	// A stream's first value describes the types, which no later pack then repeats.
	empty, _ := p.pack(nil) // if this fails, so does opening it
	p.open(empty)
	return p
}

func (p *packer) pack(evidence []drift.Evidence) (packed pack, _ error) {
	evidence = slices.Clone(evidence)
	for i, e := range evidence {
		if e.Observation == nil {
			continue
		}
		evidence[i].Observation = new(*e.Observation)
		for _, text := range textsOf(evidence[i].Observation) {
			packed.texts, *text = append(packed.texts, unique.Make(*text)), ""
		}
	}
	p.stream.Reset()
	if err := p.encoder.Encode(evidence); err != nil {
		return pack{}, fmt.Errorf("pack evidence: %w", err)
	}
	p.scratch = snappy.Encode(p.scratch[:cap(p.scratch)], p.stream.Bytes())
	packed.compressed = bytes.Clone(p.scratch)
	return packed, nil
}

func (p *packer) open(packed pack) (evidence []drift.Evidence) {
	plain, err := snappy.Decode(p.scratch[:cap(p.scratch)], packed.compressed)
	surely(err)
	p.stream.Reset()
	p.stream.Write(plain)
	surely(p.decoder.Decode(&evidence))
	for _, e := range evidence {
		if e.Observation == nil {
			continue
		}
		for _, text := range textsOf(e.Observation) {
			*text, packed.texts = packed.texts[0].Value(), packed.texts[1:]
		}
	}
	return evidence
}

// surely is for reading back what this process has written.
func surely(err error) {
	if err != nil {
		panic(fmt.Errorf("a pack of evidence does not open: %w", err))
	}
}
