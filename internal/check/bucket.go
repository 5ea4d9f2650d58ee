package check

import (
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/contentd/contentd/internal/bucket"
	"github.com/contentd/contentd/internal/bucket/driver"
	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/format/layout"
	"github.com/contentd/contentd/internal/ref"
)

const (
	// Every node overwrites the same probe, so checks leave no litter.
	probeDir  = layout.Checks + "probe/"
	probeKey  = probeDir + "v1"
	probeBody = "contentd check\n"

	clockWarning = 30 * time.Second
	// clockError is far inside the window in which catalogs look for late journal objects.
	clockError = 3 * time.Minute

	seeIAM = "Compare this node's rights with its role's policy in deploy/iam."
)

func firstError[T any](seq iter.Seq2[T, error]) error {
	for _, err := range seq {
		return err
	}
	return nil
}

func (n *Node) access(ctx context.Context, r *report) {
	started := time.Now()
	err := n.Store.Put(ctx, probeKey, []byte(probeBody))
	var body []byte
	if err == nil {
		body, err = n.Store.Get(ctx, probeKey)
	}
	switch {
	case errors.Is(err, bucket.ErrRefused):
		r.add(Error, seeIAM+" With KMS, it also needs kms:GenerateDataKey and kms:Decrypt.", "%v", err)
	case errors.Is(err, fault.NotFound), err == nil && string(body) != probeBody:
		r.add(Error, "Use a store with read-after-write consistency, and no cache in front of it.", "an object that was just written did not come back")
	case err != nil:
		r.add(Error, "Check --store, the credentials and the network. Uploads wait in the spool meanwhile.", "%v", err)
	default:
		r.ok("wrote an object and read it back in %s", time.Since(started).Round(time.Millisecond))
	}
}

// clock compares this node's time with the one that the store gave the probe just now.
func (n *Node) clock(ctx context.Context, r *report) {
	for object, err := range n.Store.List(ctx, probeDir) {
		if err != nil {
			r.add(Error, seeIAM, "%v", err)
			return
		}
		const fix = "Run NTP on this machine and the store. Expiry, tokens and the journal's order rest on the time."
		switch skew := time.Since(object.Modified).Abs().Round(time.Second); {
		case skew > clockError:
			r.add(Error, fix, "this node and the store differ by %s", skew)
		case skew > clockWarning:
			r.add(Warning, fix, "this node and the store differ by %s", skew)
		default:
			r.ok("within %s of the store's", max(skew, time.Second))
		}
		return
	}
	r.add(Error, "Use a store with strongly consistent listings.", "an object that was just written is not listed")
}

// rights tries what each role does, on a trace that does not exist. The round
// trip tries the writer's.
func (n *Node) rights(ctx context.Context, r *report) {
	var absent ref.TraceID
	_, _ = rand.Read(absent[:]) // never fails
	trace := layout.Trace(Tenant, absent)
	_, err := n.Store.Get(ctx, trace+"absent")
	mayRead := errors.Is(err, fault.NotFound)
	if n.Audit == nil {
		if mayRead && n.Store.Remote() {
			r.add(Warning, "Give it only the rights in deploy/iam/write.json.", "this node only writes, yet its credentials can read content, with no token and no audit")
		} else if n.Store.Remote() {
			r.ok("cannot read content, as befits a writer")
		}
		return
	}
	if mayRead {
		err = errors.Join(firstError(n.Store.List(ctx, trace)), firstError(n.Store.ListDirs(ctx, layout.Journal)))
	}
	if err != nil {
		r.add(Error, seeIAM, "cannot read content and the journal: %v", err)
		return
	}
	r.ok("can list and read content")
	if !n.Sweeps {
		return
	}
	scratch := layout.Checks + absent.String() + "/"
	if err = n.Store.Put(ctx, scratch+"v1", []byte(probeBody)); err == nil {
		_, err = n.Store.DeletePrefix(ctx, scratch)
	}
	if err == nil {
		err = n.Store.Delete(ctx, []string{trace + "absent"})
	}
	if err != nil {
		r.add(Error, seeIAM+" Object Lock on this bucket would have the same effect.", "cannot delete, so nothing expires and nothing is erased: %v", err)
		return
	}
	r.ok("can delete, old versions included")
}

func (n *Node) versioning(ctx context.Context, r *report) {
	switch status, err := n.Store.Versioning(ctx); {
	case err != nil:
		n.unknownSetting(r, "s3:GetBucketVersioning", err)
	case status == "":
		r.ok("off")
	default:
		r.add(Warning, "Nothing, if you want versions. But a replica or backup of this bucket keeps its own copies, which erasure does not reach.",
			"%s: expiry and erasure delete every version, at the cost of a listing for each object", strings.ToLower(status))
	}
}

// unknownSetting says nothing of a writer, which is not meant to have the right to ask.
func (n *Node) unknownSetting(r *report, right string, err error) {
	if n.Audit != nil || !errors.Is(err, bucket.ErrRefused) {
		r.add(Warning, "Allow "+right+".", "unknown: %v", err)
	}
}

func (n *Node) lifecycle(ctx context.Context, r *report) {
	rules, err := n.Store.Lifecycle(ctx)
	if err != nil {
		n.unknownSetting(r, "s3:GetLifecycleConfiguration", err)
		return
	}
	judgeLifecycle(r, rules)
}

func judgeLifecycle(r *report, rules []driver.Rule) {
	archive := func(class string) bool { return class == "GLACIER" || class == "DEEP_ARCHIVE" }
	harmless := true
	for _, rule := range rules {
		switch {
		case rule.Expires && strings.HasPrefix(rule.Prefix, layout.Audit):
			r.add(Warning, "Remove the rule: the sweeper expires audit records.", "the rule %q deletes audit records", rule.ID)
		case rule.Expires:
			r.add(Error, "Remove the rule, and use `contentd retention set`.", "the rule %q deletes objects whatever legal holds and policies say", rule.ID)
		case slices.ContainsFunc(rule.MovesTo, archive):
			r.add(Error, "Remove the rule, or use a class with instant retrieval.", "the rule %q archives objects, which then cannot be read", rule.ID)
		default:
			continue
		}
		harmless = false
	}
	if harmless {
		r.ok("no rule deletes or archives contentd's objects")
	}
}
