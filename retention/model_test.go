package retention_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/authz"
	"github.com/contentd/contentd/internal/bucket/buckettest"
	"github.com/contentd/contentd/internal/catalog"
	"github.com/contentd/contentd/internal/format/layout"
	"github.com/contentd/contentd/internal/ledger"
	"github.com/contentd/contentd/internal/nodetest"
	"github.com/contentd/contentd/internal/policy"
	"github.com/contentd/contentd/internal/reader"
	"github.com/contentd/contentd/retention"
)

var seeds = flag.Int("seeds", 3, "how many histories TestModel runs")

// TestModel runs real writers, two sweepers and a reader through hours of
// uploads, holds and erasures, while they crash and their bucket fails, stalls,
// loses replies and lands PUTs late. The seed fixes the operations; the
// scheduler still varies how they interleave.
func TestModel(t *testing.T) {
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := newModel(t, seed)
				for range 250 {
					m.step()
				}
				m.settle()
				m.check()
			})
		})
	}
}

// link is one node's connection to the bucket.
type link struct {
	*buckettest.Memory
	m    *model
	down atomic.Bool
}

func (m *model) connect() *link {
	l := &link{Memory: m.bucket.View(), m: m}
	l.Before(func(op buckettest.Op, key string) error {
		var doomed int
		if n, _ := fmt.Sscanf(key, "default/traces/7a00000000000000%x", &doomed); n == 1 && op == buckettest.Delete && m.chance(0.05) {
			m.hold(m.legal, &request{trace: doomed}) // at the worst moment, which chance alone seldom finds
		}
		if m.chance(0.1) || op == buckettest.Delete && m.chance(0.2) {
			time.Sleep(m.upTo(20 * time.Second))
		}
		if l.down.Load() || m.chance(0.01) {
			return buckettest.ErrDown
		}
		return nil
	})
	l.After(func(buckettest.Op, string) error {
		if m.chance(0.01) {
			return buckettest.ErrDown
		}
		return nil
	})
	return l
}

// Put now and then fails, and lands minutes later all the same.
func (l *link) Put(ctx context.Context, key string, body []byte) error {
	if l.down.Load() || !l.m.chance(0.03) {
		return l.Memory.Put(ctx, key, body)
	}
	body = slices.Clone(body)
	l.m.running.Go(func() {
		time.Sleep(l.m.upTo(10 * time.Minute))
		assert.NoError(l.m.t, l.m.bucket.Put(context.Background(), key, body))
	})
	return buckettest.ErrDown
}

type member struct {
	*nodetest.Node
	link *link
}

type upload struct{ field, content string }

type trace struct {
	n       int
	user    string
	brief   bool // kept for minutes, where the others outlast the test
	began   time.Time
	uploads []upload
	// tagged means that some upload named the user, and taggedFirst that every one did.
	tagged, taggedFirst bool
}

// request is a hold that is surely in force, or an erasure, which may be even if it failed.
type request struct {
	user         string
	trace        int
	asked, acked time.Time
	hold         string
	// keeps are the segments that the bucket had, and the receipt called safe.
	keeps []string
}

func (r *request) selects(t *trace) bool { return r.trace == t.n || r.user == t.user && t.tagged }

func (r *request) selector() *contentdv1.Selector {
	if r.user != "" {
		return byUser(r.user)
	}
	return byTrace(r.trace)
}

type model struct {
	t       *testing.T
	bucket  *buckettest.Memory
	script  *rand.Rand
	members []*member
	legal   *retention.Service // on a node that never fails
	running sync.WaitGroup
	traces  []*trace

	mu              sync.Mutex
	faults          *rand.Rand // nil while there are none
	holds, erasures []*request
}

func newModel(t *testing.T, seed uint64) *model {
	m := &model{t: t, bucket: buckettest.NewMemory(), script: rand.New(rand.NewPCG(seed, 1))}
	for _, opts := range []nodetest.Options{
		{Write: true}, {Write: true}, {Write: true, Sweep: true, Scheduled: true}, {Sweep: true, Scheduled: true}, {Scheduled: true},
	} {
		opts.Config = retention.Config{SweepInterval: policy.Duration(3 * time.Minute)}
		l := m.connect()
		m.members = append(m.members, &member{nodetest.Start(t, l, opts), l})
	}
	m.legal = nodetest.Start(t, m.bucket, nodetest.Options{}).Retention
	m.members[2].SetPolicy("rules: [{service: brief, keep: 4m}]")
	m.setFaults(rand.New(rand.NewPCG(seed, 2)))
	return m
}

func (m *model) setFaults(faults *rand.Rand) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.faults = faults
}

func (m *model) chance(p float64) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.faults != nil && m.faults.Float64() < p
}

func (m *model) upTo(d time.Duration) time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.faults == nil {
		return 0
	}
	return time.Duration(m.faults.Int64N(int64(d)))
}

func (m *model) step() {
	time.Sleep(time.Duration(1+m.script.IntN(60_000)) * time.Millisecond)
	node := m.members[m.script.IntN(len(m.members))]
	switch roll := m.script.IntN(100); {
	case roll < 60 || len(m.traces) == 0:
		m.upload(m.members[m.script.IntN(3)])
	case roll < 68:
		m.erase(node, m.newRequest())
	case roll < 78:
		service, r := node.Retention, m.newRequest()
		m.running.Go(func() { m.hold(service, r) })
	case roll < 82:
		m.release(node)
	case roll < 90:
		service := node.Retention
		m.running.Go(func() { _, _ = service.Sweep(nodetest.Admin, &contentdv1.SweepRequest{}) })
	case roll < 94:
		m.members[m.script.IntN(2)].link.down.Store(m.script.IntN(2) == 0) // a writer goes offline, or comes back
	default:
		m.crash(node)
	}
}

func (m *model) crash(node *member) {
	offline := node.link.down.Swap(true)
	node.Stop()
	time.Sleep(time.Minute) // for its requests to fail
	if m.script.IntN(2) == 0 {
		require.NoError(m.t, os.RemoveAll(filepath.Join(node.Dir, "catalog")))
	}
	node.Start()
	node.link.down.Store(offline)
}

func (m *model) recent() *trace {
	return m.traces[len(m.traces)-1-m.script.IntN(min(len(m.traces), 12))]
}

func (m *model) upload(node *member) {
	if len(m.traces) == 0 || m.script.IntN(2) == 0 {
		m.traces = append(m.traces, &trace{
			n: len(m.traces) + 1, user: fmt.Sprint("user-", m.script.IntN(25)), brief: m.script.IntN(2) == 0,
			began: time.Now(), taggedFirst: m.script.IntN(2) == 0,
		})
		m.send(node, m.traces[len(m.traces)-1])
	} else {
		m.send(node, m.recent())
	}
}

func (m *model) send(node *member, t *trace) {
	u := upload{fmt.Sprint("f", len(t.uploads)), fmt.Sprintf("<planted %d.%d>", t.n, len(t.uploads))}
	attributes := []string{"service.name", map[bool]string{true: "brief", false: "lasting"}[t.brief]}
	if t.taggedFirst || m.script.IntN(2) == 0 {
		attributes, t.tagged = append(attributes, "user.id", t.user), true
	}
	node.Put(nodetest.Admin, nodetest.Ref(t.n, u.field), u.content, attributes...)
	t.uploads = append(t.uploads, u)
}

func (m *model) newRequest() *request {
	t := m.recent()
	if m.script.IntN(2) == 0 {
		return &request{user: t.user, asked: time.Now()}
	}
	return &request{trace: t.n, asked: time.Now()}
}

func (m *model) erase(node *member, r *request) {
	m.erasures = append(m.erasures, r)
	service, other := node.Retention, m.members[m.script.IntN(len(m.members))].Reader
	m.running.Go(func() {
		receipt, err := service.Erase(nodetest.Admin, &contentdv1.EraseRequest{Selector: r.selector(), Confirm: true})
		if err != nil {
			return
		}
		r.acked = time.Now()
		for _, text := range receipt.GetTraceIds() {
			id := nodetest.ID(0)
			assert.NoError(m.t, id.UnmarshalText([]byte(text)))
			if _, err := other.Trace(nodetest.Admin, id, "read"); len(receipt.GetProblems()) == 0 {
				assert.Error(m.t, err, "trace %s was readable after its erasure", id)
			}
		}
	})
}

func (m *model) hold(service *retention.Service, r *request) {
	reply, err := service.AddHold(authz.WithReason(nodetest.Admin, "a case"), &contentdv1.AddHoldRequest{Selector: r.selector()})
	if err != nil || len(reply.GetProblems()) > 0 {
		return
	}
	r.acked, r.hold, r.keeps = time.Now(), reply.GetHold().GetId(), m.heldSegments(r, reply.GetPossiblyLost())
	m.mu.Lock()
	defer m.mu.Unlock()
	m.holds = append(m.holds, r)
}

// heldSegments leaves out those that had been deleted, and that a late PUT brought back.
func (m *model) heldSegments(r *request, lost []string) (keys []string) {
	objects, deleted := nodetest.Decode(m.bucket), map[string]bool{}
	for _, key := range objects.With(ledger.DeletionsPrefix, "") {
		var record ledger.Deletion
		assert.NoError(m.t, json.Unmarshal(objects[key], &record))
		for _, d := range record.Traces {
			for _, name := range d.Segments {
				deleted[layout.Segment(record.Tenant, d.Trace, name)] = true
			}
		}
	}
	stored := func(prefix, text string) []string {
		return slices.DeleteFunc(objects.With(prefix, text), func(key string) bool {
			return deleted[key] || slices.Contains(lost, path.Base(path.Dir(key)))
		})
	}
	if r.user == "" {
		return stored(layout.Trace("default", nodetest.ID(r.trace)), "")
	}
	for _, key := range stored(layout.Traces("default"), nodetest.Key.Tenant("default").User(r.user)) {
		keys = append(keys, stored(path.Dir(key)+"/", "")...)
	}
	return keys
}

func (m *model) release(node *member) {
	pick := m.script.Uint()
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.holds) == 0 {
		return
	}
	i, service := int(pick%uint(len(m.holds))), node.Retention
	release := releaseOf(m.holds[i].hold)
	m.holds = slices.Delete(m.holds, i, i+1)
	m.running.Go(func() { _, _ = service.ReleaseHold(nodetest.Admin, release) })
}

// settle ends the faults, releases every hold whose fate is unsure, and lets the sweepers work.
func (m *model) settle() {
	m.setFaults(nil)
	for _, node := range m.members {
		node.link.down.Store(false)
	}
	m.running.Wait()
	synctest.Wait()
	admin := m.members[2].Retention
	inForce, err := admin.ListHolds(nodetest.Admin, &contentdv1.ListHoldsRequest{})
	require.NoError(m.t, err)
	for _, h := range inForce.GetHolds() {
		if !slices.ContainsFunc(m.holds, func(r *request) bool { return r.hold == h.GetId() }) {
			_, err := admin.ReleaseHold(nodetest.Admin, releaseOf(h.GetId()))
			require.NoError(m.t, err)
		}
	}
	for _, node := range m.members[:3] {
		node.Flush()
	}
	m.members[0].Stop() // their idle timers are most of what these hours cost
	m.members[1].Stop()
	time.Sleep(3 * time.Hour)
	m.members[0].Start()
	m.members[1].Start()
}

func (m *model) check() {
	t, objects, node := m.t, nodetest.Decode(m.bucket), m.members[4]
	seen := map[string]int{}
	for _, r := range m.holds {
		for _, key := range r.keeps {
			seen["held segments"]++
			require.Contains(t, objects, key, "hold %s lost a segment that it did not report", r.hold)
		}
	}
	for _, tr := range m.traces {
		held := slices.ContainsFunc(m.holds, func(r *request) bool { return r.selects(tr) })
		heldFromStart := slices.ContainsFunc(m.holds, func(r *request) bool { return r.selects(tr) && tr.taggedFirst && r.acked.Before(tr.began) })
		erased := slices.ContainsFunc(m.erasures, func(r *request) bool { return r.selects(tr) && !r.acked.IsZero() && r.asked.After(tr.began) })
		// An erasure also takes what the catalog had by the time that it looked.
		maybeErased := slices.ContainsFunc(m.erasures, func(r *request) bool {
			return r.selects(tr) && (r.acked.IsZero() && r.asked.Add(10*time.Minute).After(tr.began) || r.acked.After(tr.began))
		})
		for _, u := range tr.uploads {
			payload, err := node.Payload(nodetest.Admin, nodetest.Ref(tr.n, u.field))
			switch {
			case erased && !tr.brief:
				seen["erased"]++
				require.ErrorIs(t, err, reader.ErrErased, "trace %d", tr.n)
			case !maybeErased && (!tr.brief || heldFromStart):
				seen["readable"]++
				require.NoError(t, err, "trace %d lost acknowledged content", tr.n)
				require.Equal(t, u.content, string(payload.Content()))
			}
			switch {
			case heldFromStart:
				require.NotEmpty(t, objects.With("", u.content), "trace %d was held from its start", tr.n)
			case !held && (erased || tr.brief):
				seen["gone"]++
				require.Error(t, err)
				require.Empty(t, objects.With("", u.content), "trace %d is erased or expired", tr.n)
				require.Empty(t, objects.With(layout.Journal, nodetest.ID(tr.n).String()))
			}
		}
	}
	t.Log(seen)
	require.Len(t, seen, 4, "the history is too tame to show anything")

	rebuilt := contents(t, nodetest.Start(t, m.bucket, nodetest.Options{}).Catalog, true)
	for i, node := range m.members {
		require.Equal(t, rebuilt, contents(t, node.Catalog, i < 2), "the catalog of node %d", i)
	}
	for _, key := range objects.With(layout.Journal, "") {
		if hour, _ := ledger.Journal.Start(key); time.Since(hour) > 4*time.Hour {
			require.Len(t, objects.With(path.Dir(key), ""), 1, "a closed hour is not merged")
		}
	}
}

// contents is all that a catalog says of its traces.
func contents(t *testing.T, c *catalog.Catalog, syncFirst bool) (all []string) {
	if syncFirst {
		require.NoError(t, c.Sync(t.Context()))
	}
	for tr, err := range c.Search(t.Context(), catalog.Query{Tenant: "default"}) {
		require.NoError(t, err)
		all = append(all, fmt.Sprintf("%+v %+v", tr.Trace, tr.Deleted()))
	}
	return all
}
