package server

import "context"

// wireAdmin connects the audit and check services.
func (s *Server) wireAdmin(context.Context) error {
	if s.audit != nil {
		s.audit.Register(s.grpc, s.mux)
	}
	return nil
}
