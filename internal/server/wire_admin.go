package server

import "context"

// wireAdmin connects the audit and check services.
func (s *Server) wireAdmin(context.Context) error { return nil }
