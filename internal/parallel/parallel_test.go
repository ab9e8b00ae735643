package parallel_test

import (
	"errors"
	"strconv"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/internal/parallel"
)

func TestMapKeepsTheOrderAndStopsAtTheFirstFault(t *testing.T) {
	var texts []string
	want := []int{}
	for i := range 1000 {
		got, err := parallel.Map(texts, strconv.Atoi)
		if err != nil || len(got) != i {
			t.Fatalf("%d values gave %d results and %v", i, len(got), err)
		}
		texts, want = append(texts, strconv.Itoa(i)), append(want, i)
	}
	texts[700], texts[900] = "first", "second"
	got, err := parallel.Map(texts, strconv.Atoi)
	if fault, ok := errors.AsType[*strconv.NumError](err); !ok || fault.Num != "first" {
		t.Errorf("the error is %v, want the first value's", err)
	}
	if diff := cmp.Diff(want[:700], got); diff != "" {
		t.Errorf("results (-want +got):\n%s", diff)
	}
}
