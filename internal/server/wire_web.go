package server

import "context"

// wireWeb connects the viewer.
func (s *Server) wireWeb(context.Context) error { return nil }
