package correlate

import (
	"encoding/binary"

	"github.com/driftwindow/driftwindow/internal/drift"
)

// folderFacts keeps a folder of the largest facts within what a packer can take.
const folderFacts = 128

// A folder is facts that are filed under the same subjects, and so always read together.
type folder struct {
	subjects []Subject
	facts    []drift.Evidence // nil once packed
	packed   pack
	hasCalls bool
}

// intoFolders sorts facts by where each is filed.
func intoFolders(facts []drift.Evidence, filed [][]Subject) (folders []*folder) {
	filling := map[string]*folder{}
	var key []byte
	for i, e := range facts {
		key = key[:0]
		for _, subject := range filed[i] {
			key = append(binary.AppendUvarint(key, uint64(len(subject))), subject...)
		}
		f := filling[string(key)]
		if f == nil || len(f.facts) == folderFacts {
			f = &folder{subjects: filed[i]}
			filling[string(key)], folders = f, append(folders, f)
		}
		f.facts, f.hasCalls = append(f.facts, e), f.hasCalls || e.Call != nil
	}
	return folders
}
