package server

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// requestGrace is how long requests that are under way may take to finish.
	requestGrace = 3 * time.Second
	// drainPatience is how long a drain goes on while the bucket takes nothing.
	drainPatience = 8 * time.Second
)

// Linger goes on taking uploads for a while, unready, since the app beside a
// sidecar gets its signal at the same time and has yet to flush. It flushes
// meanwhile, in case the process is killed before Shutdown.
func (s *Server) Linger(ctx context.Context, grace time.Duration) {
	s.stopping.Store(true)
	if s.pipeline == nil || grace <= 0 {
		return
	}
	s.log.Info("stopping after the app's last uploads; signal again to stop now", "grace", grace)
	ctx, cancel := context.WithTimeout(ctx, grace)
	defer cancel()
	_ = s.pipeline.Flush(ctx) // Shutdown reports what is left
	<-ctx.Done()
}

// Shutdown stops serving, drains the spool and releases everything. An error
// says what was not drained: that stays in the spool for the next start.
func (s *Server) Shutdown(ctx context.Context) error {
	s.stopping.Store(true)
	s.stopServing(ctx)
	err := errors.Join(s.drain(ctx), s.close())
	if err == nil {
		s.log.Info("stopped")
	}
	return err
}

func (s *Server) stopServing(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestGrace)
	defer cancel()
	s.health.Shutdown()
	cutOff := context.AfterFunc(ctx, s.grpc.Stop)
	defer cutOff()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close() // those requests get no reply, so nothing was promised
	}
	s.grpc.GracefulStop()
}

func (s *Server) drain(ctx context.Context) error {
	if s.pipeline == nil {
		return nil
	}
	for {
		before := s.spool.Stats()
		attempt, cancel := context.WithTimeout(ctx, drainPatience)
		err := s.pipeline.Flush(attempt)
		cancel()
		after := s.spool.Stats()
		if err == nil {
			return nil
		}
		if ctx.Err() != nil || after.Bytes >= before.Bytes && after.Segments >= before.Segments {
			return fmt.Errorf("not drained: at least %d segments, in %d bytes of spool, have not reached the bucket; start again with the data directory %s to flush them",
				after.Segments, after.Bytes, s.opts.DataDir)
		}
	}
}
