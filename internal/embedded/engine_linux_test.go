package embedded_test

import (
	"fmt"
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/driftwindow/driftwindow/internal/expect"
)

// A write to a client that has hung up signals the thread that wrote, which is none of Go's.
func TestEngineOutlivesABrokenPipeOnAnyThread(t *testing.T) {
	dir := t.TempDir()
	db := connect(t, start(t, open(t, dir)))
	pid := enginePID(t, dir)
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	expect.OK(t, err)
	for _, thread := range threads {
		_ = syscall.Tgkill(pid, expect.Must(strconv.Atoi(thread.Name())), syscall.SIGPIPE) // It may have ended.
	}
	expect.Equal(t, "the answer afterwards", 1, count(t, db, "SELECT 1"))
}
