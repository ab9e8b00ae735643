package load

import (
	"iter"
	"time"
)

// Manifests yields managed resources that are ready, as JSON to create in a
// cluster. They have the given kind, and in turn the settings of every kind in a
// recording.
func Manifests(apiVersion, kindName string, n int) iter.Seq2[string, []byte] {
	return func(yield func(name string, manifest []byte) bool) {
		k, t := newKinds(), newTeam(0, 0, time.Now().UTC())
		models := []*kind{k.bucket, k.publicAccessBlock, k.versioning, k.queue, k.database, k.role, k.function, k.securityGroup}
		for _, model := range models {
			model.apiVersion, model.name = apiVersion, kindName
		}
		for i := range n {
			r := t.newResource(models[i%len(models)])
			s := state{resource: r, stage: ready, generation: 1, edited: r.born, polled: r.born}
			if !yield(r.name, []byte(s.object(0))) {
				return
			}
		}
	}
}
