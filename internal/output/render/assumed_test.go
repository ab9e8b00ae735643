package render

import (
	"strings"
	"testing"
)

func TestTheTableAndAnExplanationSayWhereTheSpecIsAssumed(t *testing.T) {
	for _, style := range []Style{Table.Style(second(600)), Explanations(nil, second(600))} {
		for _, assumed := range []bool{true, false} {
			in := publicBucket()
			in.SpecAssumed = assumed
			if got := written(t, style, in); strings.Contains(got, "spec of that time") != assumed {
				t.Errorf("with specAssumed=%t:\n%s", assumed, got)
			}
		}
	}
}
