package correlate

import (
	"strings"
	"testing"
	"time"
	"unsafe"

	"sigs.k8s.io/randfill"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/expect"
)

func TestAnyPackerOpensAPackWhole(t *testing.T) {
	t.Parallel()
	filler := randfill.NewWithSeed(1).NilChance(0).NumElements(1, 3).Funcs(
		func(at *time.Time, c randfill.Continue) { *at = time.Unix(0, c.Int63()).UTC() },
		func(text *drift.JSON, c randfill.Continue) { *text = drift.JSON(c.String(0) + "\xff") },
	)
	one := newPacker()
	for range 20 {
		var evidence []drift.Evidence
		filler.Fill(&evidence)
		packed := expect.Must(one.pack(evidence))
		expect.Equal(t, "what another packer opens", evidence, newPacker().open(packed))
		expect.Equal(t, "what the same one opens", evidence, one.open(packed))
	}
}

func TestOpenedPacksShareEqualSpecs(t *testing.T) {
	t.Parallel()
	p := newPacker()
	packOne := func() pack {
		spec := drift.JSON(strings.Repeat("1", 100))
		return expect.Must(p.pack([]drift.Evidence{{Observation: &drift.Observation{ForProvider: spec}}}))
	}
	where := func(packed pack) *byte { return unsafe.StringData(string(p.open(packed)[0].Observation.ForProvider)) }
	if first, second := packOne(), packOne(); where(first) != where(second) {
		t.Error("an equal spec is held twice")
	}
}
