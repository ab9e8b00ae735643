package catalog

import (
	"maps"

	"github.com/driftwindow/driftwindow/internal/catalog/document"
)

// A file is what one YAML file adds to the catalog.
type file struct {
	General `yaml:",inline"`
	Objects []Object `yaml:"objects"`
}

// General holds what a cloud's general rules need to know of every service.
type General struct {
	// Services maps an API group's first label to its eventSources, where they differ.
	Services map[string][]string `yaml:"services"`
	// Global lists the groups, and the kinds as Kind.group, that have no region.
	Global []string `yaml:"global"`
	// Caseless lists the services in which the case of a name does not matter.
	Caseless []string `yaml:"caseless"`
	// Within lists the fields without which a name is not unique, such as clusterName.
	Within []string `yaml:"within"`
	// Inert lists the calls, as service:Name, that are logged as writes and
	// leave every setting as it was. A * stands for any text.
	Inert []string `yaml:"inert"`
	// Noise lists the parameters that say how to make a call, not what to set.
	Noise []string `yaml:"noise"`
}

func (g *General) add(more General) {
	maps.Copy(g.Services, more.Services)
	g.Global = append(g.Global, more.Global...)
	g.Caseless = append(g.Caseless, more.Caseless...)
	g.Within = append(g.Within, more.Within...)
	g.Inert = append(g.Inert, more.Inert...)
	g.Noise = append(g.Noise, more.Noise...)
}

// An Object is a type of thing in a cloud, such as a bucket, with the kinds that
// declare its settings and the calls that change them.
type Object struct {
	Service string `yaml:"service"`
	// Name is the word for it in calls and their parameters: bucket, securityGroup.
	Name string `yaml:"name"`
	// Settings are those that mappings may set. Unless automatic, they count as
	// drift even where no spec declares them. Every object has tags.
	Settings map[string]Setting `yaml:"settings"`
	Kinds    []KindEntry        `yaml:"kinds"`
	Calls    []CallEntry        `yaml:"calls"`
}

// A Setting is something about an object that can drift.
type Setting struct {
	Shape Shape `yaml:"shape"`
	// Automatic means that the cloud changes it too, so that a change proves nothing.
	Automatic bool `yaml:"automatic"`
	// Lasting means that a change outlives the provider making a new resource,
	// as the scheduled deletion of the old one does.
	Lasting bool `yaml:"lasting"`
}

// A Shape says whether a setting has members, each of which drifts by itself.
type Shape string

// The shapes.
const (
	ShapeValue Shape = ""
	ShapeMap   Shape = "map"   // members with values, such as tags
	ShapeSet   Shape = "set"   // members without, such as attached policies
	ShapeRules Shape = "rules" // a firewall's rules
)

// The two families of provider.
const (
	Upjet   = "upjet"
	Classic = "classic"
)

// A KindEntry says how a kind of managed resource declares an object's
// settings. A field that no mapping reads is the setting of its own name,
// except in a part, which declares only what it maps and its own tags.
type KindEntry struct {
	// Kind is as in Bucket.s3. Provider is upjet or classic, or empty for both.
	Kind     string `yaml:"kind"`
	Provider string `yaml:"provider"`
	// Parent is the field that names the object, if the kind is only a part of it.
	Parent string `yaml:"parent"`
	// Joins holds, by object, the field that names a part's other end, as a
	// membership is of both a group and a user.
	Joins map[string]string `yaml:"joins"`
	// Names are fields that hold identifiers which the general rules miss.
	Names []string `yaml:"names"`
	// ByID means that the provider finds its rule by ID, and so reverts an edit.
	ByID bool `yaml:"byId"`
	// Pending is the status field that holds changes which the cloud has yet to apply.
	Pending string `yaml:"pending"`
	// Fields are read in both forProvider and atProvider, Spec and Status in one.
	// What a Status mapping does not find is absent. All can read externalName.
	Fields []Mapping `yaml:"fields"`
	Spec   []Mapping `yaml:"spec"`
	Status []Mapping `yaml:"status"`
}

// A CallEntry says what a call does to an object. Its paths are read in the
// request, or after "response." in the response. The record itself gives
// call.account, call.caller and call.channel.
type CallEntry struct {
	// Name is the eventName. API is the operation's name, if that differs.
	Name string `yaml:"name"`
	API  string `yaml:"api"`
	// Target is the path of the object's identifier.
	Target string    `yaml:"target"`
	Sets   []Mapping `yaml:"sets"`
	// Unless holds paths with the values at which the call is not about the object.
	Unless map[string]string `yaml:"unless"`
	// Creates and Deletes say that the call makes or removes the object itself.
	Creates bool `yaml:"creates"`
	Deletes bool `yaml:"deletes"`
	// ByName says that every other parameter sets the field of its name, except
	// those under the paths in Ignore.
	ByName bool     `yaml:"byName"`
	Ignore []string `yaml:"ignore"`
	// Pending is the path that lists the parameters which the cloud applies later.
	Pending string `yaml:"pending"`
}

// AppliesTo reports whether a call has none of the values in Unless.
func (e CallEntry) AppliesTo(call document.Node) bool {
	return new(Reading).holds(Mapping{Unless: e.Unless}, call)
}

// Shape returns the shape of one of the object's settings.
func (o *Object) Shape(setting string) Shape {
	if setting == Tags {
		return ShapeMap
	}
	return o.Settings[setting].Shape
}

func (o *Object) lists(setting string) bool {
	_, listed := o.Settings[setting]
	return listed || setting == Tags
}

// Tags is the setting that every object has.
const Tags = "tags"
