package sandbox

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/driftwindow/driftwindow/test/aws"
)

// QueueURL returns the queue that carries CloudTrail's writes, for --sqs-queue.
func (s *Sandbox) QueueURL() string { return s.endpoint + aws.TrailQueuePath }

// CollectAndPrompt starts a collector that reads CloudTrail from the queue,
// and may prompt the provider in some API groups. It waits until a change made
// from now on would be prompted for, given a reporter with --prompt-severity.
// A queue does not count as coverage, so Knows needs the flag --lookup-events too.
func (s *Sandbox) CollectAndPrompt(
	ctx context.Context, r *Reporter, groups []string, flags ...string,
) (*Process, error) {
	name := metav1.ObjectMeta{Name: collectorUser + "-prompt-revert"}
	for _, object := range []client.Object{
		&rbacv1.ClusterRole{
			ObjectMeta: name,
			Rules:      []rbacv1.PolicyRule{{Verbs: []string{"patch"}, APIGroups: groups, Resources: []string{"*"}}},
		},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: name,
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
			Subjects:   []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: collectorUser}},
		},
	} {
		if err := client.IgnoreAlreadyExists(s.Kube.Create(ctx, object)); err != nil {
			return nil, fmt.Errorf("create %s: %w", object.GetName(), err)
		}
	}
	earlier, _ := os.ReadFile(s.Log("collector")) // There is none before the first start.
	p, err := s.Collect(ctx, r,
		slices.Concat([]string{"--sqs-queue", s.QueueURL(), "--prompt-group", strings.Join(groups, ",")}, flags)...)
	if err != nil {
		return nil, err
	}
	err = s.Until(ctx, func() error {
		log, err := os.ReadFile(s.Log("collector"))
		if err == nil && (!strings.Contains(string(log[len(earlier):]), "answering requests for prompts") ||
			s.AWS.Traffic().Receives == 0) {
			err = fmt.Errorf("the collector does not yet read %s and answer requests", s.QueueURL())
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	// A call is dated by its second, and one from before the first start is a backfill.
	return p, s.Sleep(ctx, time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

// Annotate sets an annotation, as kubectl annotate would.
func (s *Sandbox) Annotate(ctx context.Context, r Resource, key, value string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, key, value)
	return s.Kube.Patch(ctx, r.object(), client.RawPatch(types.MergePatchType, patch),
		client.FieldOwner("kubectl-annotate"))
}

// Live returns a resource's metadata as the API server has it.
func (s *Sandbox) Live(ctx context.Context, r Resource) (metav1.Object, error) { return s.get(ctx, r) }
