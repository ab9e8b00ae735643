package load

import "time"

// Manifests returns managed resources that are ready, as an API server lists
// them. They have the given kind, and in turn the settings of each kind in a recording.
func Manifests(seed uint64, apiVersion, kindName string, n int) [][]byte {
	k, t := newKinds(), newTeam(seed, 0, time.Now().UTC().Add(-time.Hour))
	models := []*kind{
		k.bucket, k.publicAccessBlock, k.versioning, k.queue, k.database, k.role, k.function, k.securityGroup,
	}
	for _, model := range models {
		model.apiVersion, model.name = apiVersion, kindName
	}
	manifests := make([][]byte, n)
	for i := range manifests {
		r := t.newResource(models[i%len(models)])
		manifests[i] = []byte(state{resource: r, stage: ready, generation: 2, edited: r.born, polled: r.born}.object(1))
	}
	return manifests
}
