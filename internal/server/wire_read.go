package server

import (
	"context"
	"path/filepath"
	"time"

	"github.com/contentd/contentd/internal/catalog"
	"github.com/contentd/contentd/internal/journal"
	"github.com/contentd/contentd/internal/ledger"
	"github.com/contentd/contentd/internal/readapi"
	"github.com/contentd/contentd/internal/reader"
)

// reading is the parts of a node that reads or sweeps.
type reading struct {
	reader *reader.Reader // nil without the read role
}

// wireRead connects the catalog, the read path and retention.
func (s *Server) wireRead(context.Context) error {
	roles := s.opts.Roles
	if !roles.Read && !roles.Sweep {
		return nil
	}
	parts := reader.Options{
		Bucket: s.bucket, Ledger: ledger.New(s.bucket), Policies: s.policies, Audit: s.audit,
		Hasher: ledger.Hasher{Key: s.keys.Pseudonym(), Rules: s.rules},
	}
	parts.Catalog = catalog.New(catalog.Options{
		Dir: filepath.Join(s.opts.DataDir, "catalog"), Store: s.store.String(),
		Bucket: s.bucket, Ledger: parts.Ledger, Log: s.log, Metrics: s.metrics,
	})
	s.onClose(parts.Catalog.Close)
	s.onJournal = func(key string, _ []journal.Entry) { parts.Catalog.Notice(key) }
	s.background(endless(func(ctx context.Context) { parts.Catalog.Run(ctx, time.Minute) }))
	if s.pipeline != nil {
		parts.Local = s.pipeline
	}
	if roles.Read {
		s.reader = reader.New(parts)
		readapi.Register(s.grpc, s.mux, s.reader)
		s.reader.RegisterSearch(s.grpc, s.mux)
	}
	return nil
}
