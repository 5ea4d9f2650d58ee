package server

import "context"

// reading is the parts of a node that reads or sweeps.
type reading struct{}

// wireRead connects the catalog, the read path and retention.
func (s *Server) wireRead(context.Context) error { return nil }
