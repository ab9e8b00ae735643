package drift

import "slices"

// Permitted reports whether the cloud itself made the whole change, because the spec lets it.
func (i Incident) Permitted() bool {
	return len(i.Fields) > 0 && !slices.ContainsFunc(i.Fields, func(f Field) bool { return f.PermittedBy == "" })
}
