package upload

import (
	"hash"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/contentd/contentd/internal/format/keyring"
	"github.com/contentd/contentd/internal/policy"
	"github.com/contentd/contentd/redact"
	"github.com/contentd/contentd/upload/internal/parts"
)

// tenant is what the pipeline keeps for one tenant. None of it is shared with another.
type tenant struct {
	name     string
	keys     *keyring.Tenant
	rules    *redact.RuleSet
	withheld func(error)
	// batches are pooled for the sake of their labelers' memory.
	batches    sync.Pool
	processors sync.Map // policy.Capture → *parts.Processor
}

func (p *Pipeline) tenant(name string) *tenant {
	if t, ok := p.tenants.Load(name); ok {
		return t.(*tenant)
	}
	logging := rate.Sometimes{Interval: time.Minute}
	t, _ := p.tenants.LoadOrStore(name, &tenant{
		name: name, keys: p.opts.Key.Tenant(name), rules: p.opts.Rules,
		withheld: func(err error) {
			p.metrics.withheld.Inc()
			logging.Do(func() {
				p.opts.Log.Warn("redaction failed, so a part is withheld", slog.String("tenant", name), "error", err)
			})
		},
	})
	return t.(*tenant)
}

func (t *tenant) processor(capture policy.Capture) *parts.Processor {
	if capture.Tier == policy.Inline {
		capture.Tier = policy.Reference // the same is stored
	}
	if p, ok := t.processors.Load(capture); ok {
		return p.(*parts.Processor)
	}
	var shapeHash func() hash.Hash
	if capture.Tier == policy.Structure {
		shapeHash = t.keys.NewContentHash
	}
	redactor := t.rules.Redactor(t.keys.Pseudonym, redact.Options{Remember: true, KeepMedia: capture.KeepMedia, MaxStringBytes: capture.MaxStringBytes})
	p, _ := t.processors.LoadOrStore(capture, parts.NewProcessor(redactor, shapeHash, t.withheld))
	return p.(*parts.Processor)
}
