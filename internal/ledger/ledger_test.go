package ledger_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/ledger"
	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

func at(hour int) time.Time { return time.Date(2026, 3, 2, hour, 0, 0, 0, time.UTC) }

func call(id string, hour int) ledger.Row {
	return expect.Must(ledger.OfEvidence(drift.Call{EventID: id}.Evidence(at(hour), drift.ChannelS3)))
}

// incident is open if it ends at 0.
func incident(id string, start, end int) drift.Incident {
	in := drift.Incident{ID: id, Window: drift.Window{Start: drift.Edge{Earliest: at(start)}}}
	if end > 0 {
		in.Window.End = &drift.Edge{Latest: at(end)}
	}
	return in
}

func TestTheTreeIsTlogs(t *testing.T) {
	var (
		tree   ledger.Tree
		stored []tlog.Hash
	)
	read := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, i := range indexes {
			hashes = append(hashes, stored[i])
		}
		return hashes, nil
	})
	for n := range int64(300) {
		if want := expect.Must(tlog.TreeHash(n, read)); !tree.Is(ledger.Checkpoint{Size: n, Root: want}) {
			t.Fatalf("the root of %d leaves is %s, want %s", n, tree.Root(), want)
		}
		branch := tree.Clone()
		branch.Add("another leaf")
		line := fmt.Sprint("leaf ", n)
		stored = append(stored, expect.Must(tlog.StoredHashes(n, []byte(line), read))...)
		tree.Add(line)
	}
}

func TestLeavesAndEntriesAreReadAsWritten(t *testing.T) {
	awkward := call("a b/c\n%é", 9)
	entry := ledger.Entry{Head: ledger.Head{Time: at(12), Drafts: map[string]string{"a/1": "{}"}}, Rows: []ledger.Row{
		awkward, ledger.Expire(awkward.Leaf, at(10)),
		expect.Must(ledger.OfRevision(incident("open", 9, 0))),
		expect.Must(ledger.OfRevision(incident("closed", 9, 10))),
	}}
	var times []string
	for _, row := range entry.Rows {
		entry.Tree.Add(row.Leaf.String())
		times = append(times, strings.Fields(row.Leaf.String())[1])
	}
	want := []string{
		"2026-03-02T09:00:00.000Z", "2026-03-02T10:00:00.000Z", "2026-03-02T09:00:00.000Z/..",
		"2026-03-02T09:00:00.000Z/2026-03-02T10:00:00.000Z",
	}
	if diff := cmp.Diff(want, times); diff != "" {
		t.Error(diff)
	}
	if got := awkward.Leaf.Subject(); got != "a b/c\n%é" {
		t.Errorf("the subject is %q", got)
	}
	text := expect.Must(entry.Encode())
	if diff := cmp.Diff(entry, expect.Must(ledger.DecodeEntry(text))); diff != "" {
		t.Error(diff)
	}
	if _, err := ledger.DecodeEntry(
		[]byte(strings.Replace(string(text), `"id":"open"`, `"id":"shut"`, 1))); err == nil {
		t.Error("an entry was read whose row is not its leaf's")
	}
}

func TestAnExpiryExcusesOnlyWhatWasDue(t *testing.T) {
	old, young := call("old", 1), call("young", 9)
	for name, c := range map[string]struct {
		row  ledger.Row
		want string
	}{
		"an old fact":         {old, ""},
		"a young fact":        {young, "was not due"},
		"a fact never logged": {call("unknown", 1), "never held"},
	} {
		var index ledger.Index
		expect.Must(index.Add(0, old.Leaf))
		expect.Must(index.Add(1, young.Leaf))
		_, err := index.Add(2, ledger.Expire(c.row.Leaf, at(5)).Leaf)
		indexed := index.Of(ledger.Evidence, c.row.Body)
		if lapsed := indexed != nil && indexed.Obsolete; lapsed != (c.want == "") ||
			!strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: lapsed is %t, with the error %v, want %q", name, lapsed, err, c.want)
		}
	}
}

func TestKeys(t *testing.T) {
	dir := t.TempDir()
	file, next := filepath.Join(dir, "ledger.key"), filepath.Join(dir, "next.key")
	if err := errors.Join(ledger.MakeKey(file), ledger.MakeKey(next)); err != nil {
		t.Fatal(err)
	}
	if err := ledger.MakeKey(file); !errors.Is(err, fs.ErrExist) {
		t.Errorf("making a key again gave %v", err)
	}
	if mode := expect.Must(os.Stat(file)).Mode().Perm(); mode != 0o600 {
		t.Errorf("the key has the mode %s", mode)
	}
	var tree ledger.Tree
	tree.Add("leaf")
	key := expect.Must(ledger.ReadKey(file))
	signed := expect.Must(key.Checkpoint(tree, at(9)))
	saved := func(content string) string {
		path := filepath.Join(t.TempDir(), "key")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}

	for name, keys := range map[string]ledger.PublicKeys{
		"the public half":     expect.Must(ledger.ReadPublicKeys(filepath.Join(dir, "ledger.pub"))),
		"as Notepad saves it": expect.Must(ledger.ReadPublicKeys(saved("\ufeff " + key.Public() + "\r\n\r\n"))),
		"a key that follows it": expect.Must(
			ledger.ReadKey(saved(string(expect.Must(os.ReadFile(next))) + key.Public()))).Trusted,
	} {
		if c, err := keys.Checkpoint(signed); err != nil || !tree.Is(c) || !c.Time.Equal(at(9)) {
			t.Errorf("%s: got %+v, %v", name, c, err)
		}
	}
	if _, err := expect.Must(ledger.ReadKey(next)).Trusted.Checkpoint(signed); !errors.Is(err, ledger.ErrOtherKey) {
		t.Errorf("another key gave %v", err)
	}
	altered := strings.Replace(signed, "\n1\n", "\n2\n", 1)
	if _, err := key.Trusted.Checkpoint(altered); !errors.Is(err, ledger.ErrAltered) {
		t.Errorf("an edited checkpoint gave %v", err)
	}

	secret := strings.TrimSpace(string(expect.Must(os.ReadFile(file))))
	_, asPublic := ledger.ReadPublicKeys(file)
	_, asPrivate := ledger.ReadKey(ledger.PublicFile(file))
	_, damaged := ledger.ReadKey(saved(secret[:len(secret)-4]))
	_, empty := ledger.ReadPublicKeys(saved(""))
	for want, err := range map[string]error{
		"is a private key": asPublic, "holds no private key": asPrivate, "is damaged": damaged, "holds no key": empty,
	} {
		if err == nil || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), secret[len(secret)-20:len(secret)-4]) {
			t.Errorf("got %v, want %q and no secret", err, want)
		}
	}
}
