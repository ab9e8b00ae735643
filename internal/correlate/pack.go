package correlate

import (
	"bytes"
	"encoding/gob"
	"fmt"

	"github.com/klauspost/compress/s2"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// A pack is some evidence, compressed. A resource's observations are much alike,
// so they take a fraction of their memory, and give the garbage collector nothing to trace.
type pack []byte

// A packer makes and opens packs, which never leave the process. It is not safe for concurrent use.
type packer struct {
	stream     bytes.Buffer
	encoder    *gob.Encoder
	decoder    *gob.Decoder
	compressed []byte
}

func newPacker() *packer {
	p := &packer{}
	p.encoder, p.decoder = gob.NewEncoder(&p.stream), gob.NewDecoder(&p.stream)
	// A stream's first value describes the types, which no later pack then repeats.
	p.open(p.pack(nil))
	return p
}

func (p *packer) pack(evidence []drift.Evidence) pack {
	p.stream.Reset()
	surely(p.encoder.Encode(evidence))
	p.compressed = s2.Encode(p.compressed[:cap(p.compressed)], p.stream.Bytes())
	return bytes.Clone(p.compressed)
}

func (p *packer) open(packed pack) (evidence []drift.Evidence) {
	p.stream.Reset()
	plain, err := s2.Decode(p.stream.AvailableBuffer(), packed)
	surely(err)
	p.stream.Write(plain)
	surely(p.decoder.Decode(&evidence))
	return evidence
}

// surely is for what no input can cause, only a type in drift that gob cannot carry.
func surely(err error) {
	if err != nil {
		panic(fmt.Errorf("pack evidence: %w", err))
	}
}
