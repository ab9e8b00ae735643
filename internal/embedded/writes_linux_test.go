package embedded_test

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// The limit ends with the engine, and so stands for a disk that is full for a moment.
func TestAFailedWriteIsNotAcknowledgedAndCostsNoRow(t *testing.T) {
	const insert = "INSERT INTO rows SETTINGS async_insert = 0 SELECT randomString(100) FROM numbers(100)"
	for name, tc := range map[string]struct {
		statement string
		fileBytes uint64
	}{
		"an insert, wholly":  {insert, 0},
		"an insert, in part": {insert, 4096},
		"a merge":            {"OPTIMIZE TABLE rows FINAL", 4096},
		"a delete":           {"DELETE FROM rows WHERE length(text) = 0", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			f := open(t, dir)
			db := connect(t, start(t, f))
			write := func(statement string) error {
				return f.GuardWrite(t.Context(), func() error {
					_, err := db.ExecContext(t.Context(), statement)
					return err
				})
			}
			expect.OK(t, write("CREATE TABLE rows (text String) ENGINE MergeTree ORDER BY text"))
			for range 2 {
				expect.OK(t, write(insert))
			}

			var limit unix.Rlimit
			expect.OK(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
			limit.Cur = tc.fileBytes
			engine := enginePID(t, dir)
			expect.OK(t, unix.Prlimit(engine, unix.RLIMIT_FSIZE, &limit, nil))
			if write(tc.statement) == nil {
				t.Fatal("the write was acknowledged")
			}

			for deadline := time.Now().Add(time.Minute); write("SELECT 1") != nil; time.Sleep(50 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatal("the engine was not started again")
				}
			}
			read := count(t, db, "SELECT sum(length(lower(text))) FROM rows")
			expect.Alike(t, "bytes that can be read", 2*100*100, read)
		})
	}
}
