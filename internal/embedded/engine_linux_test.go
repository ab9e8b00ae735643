package embedded_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/driftwindow/driftwindow/internal/testutil/expect"
)

// The engine's threads mostly block the signal, so sending it would prove nothing.
func TestEngineIgnoresBrokenPipes(t *testing.T) {
	dir := t.TempDir()
	start(t, open(t, dir))
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", enginePID(t, dir)))
	expect.OK(t, err)
	_, mask, _ := strings.Cut(string(status), "SigIgn:")
	var ignored uint64
	_, err = fmt.Sscanf(mask, "%x", &ignored)
	expect.OK(t, err)
	if ignored&(1<<(syscall.SIGPIPE-1)) == 0 {
		t.Errorf("the ignored signals are %#x, without SIGPIPE", ignored)
	}
}
