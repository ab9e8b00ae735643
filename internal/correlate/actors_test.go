package correlate_test

import (
	"testing"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func TestEachFieldNamesItsOwnCallsWhereActorsDiffer(t *testing.T) {
	tl := newTimeline(t)
	stream := tl.ready(managed("kinesis.aws.upbound.io/v1beta2", "Stream", "clicks"),
		object{"region": region, "name": "clicks", "tags": object{"team": "shop", "tier": "gold"}},
		object{"arn": streamARN})
	tag := func(tags object) object { return object{"streamName": "clicks", "tags": tags} }
	tl.at("15m").call(oncall(), "kinesis", "AddTagsToStream", tag(object{"tier": "none"}), nil)
	tl.at("17m").call(person("dba"), "kinesis", "AddTagsToStream", tag(object{"team": "data"}), nil)
	tl.at("20m")
	stream.updated("e", 1)
	tl.at("20m1s").call(controlPlane(), "kinesis", "AddTagsToStream", tag(object{"team": "shop", "tier": "gold"}), nil)

	setters := map[string][]string{}
	for _, in := range tl.at("2h").report().Incidents {
		for _, field := range in.Fields {
			for _, change := range in.ChangesOf(field) {
				setters[field.Path] = append(setters[field.Path], change.Actor.Name)
			}
		}
	}
	expect.Equal(t, "who set each field",
		map[string][]string{"tags[team]": {person("dba").Name}, "tags[tier]": {oncall().Name}}, setters)
}
