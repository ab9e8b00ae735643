package kubetest

import (
	"errors"
	"os"
	"syscall"
	"testing"
)

// BackUpEtcd copies etcd's data, and returns a function that puts the copy back and
// starts etcd on it. That leaves the API server as it is, running or not.
func (c *Cluster) BackUpEtcd(t testing.TB) (restore func()) {
	t.Helper()
	backup, data := t.TempDir(), c.path("etcd")
	err := errors.Join(
		c.etcd.cmd.Process.Signal(syscall.SIGSTOP),
		os.CopyFS(backup, os.DirFS(data)),
		c.etcd.cmd.Process.Signal(syscall.SIGCONT),
	)
	if err != nil {
		t.Fatal(err)
	}
	return func() {
		t.Helper()
		c.etcd.kill()
		if err := errors.Join(os.RemoveAll(data), os.CopyFS(data, os.DirFS(backup))); err != nil {
			t.Fatal(err)
		}
		c.etcd, err = c.launch("etcd", c.etcd.cmd.Args[1:]...)
		if err != nil {
			t.Fatal(err)
		}
	}
}
