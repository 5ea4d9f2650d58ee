package server

import "context"

// wireInspect connects the incident workbench.
func (s *Server) wireInspect(context.Context) error { return nil }
