package server

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"runtime/debug"

	grpcprom "github.com/grpc-ecosystem/go-grpc-middleware/providers/prometheus"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/contentd/contentd/internal/fault"
	"github.com/contentd/contentd/internal/httpapi"
)

// interceptors are, from the outside in: metrics, logging, statuses, recovery and authentication.
func (s *Server) interceptors() []grpc.ServerOption {
	metrics := grpcprom.NewServerMetrics(grpcprom.WithServerHandlingTimeHistogram())
	s.metrics.MustRegister(metrics)
	logger := logging.LoggerFunc(func(ctx context.Context, level logging.Level, message string, fields ...any) {
		s.log.Log(ctx, slog.Level(level), message, fields...)
	})
	logOptions := []logging.Option{logging.WithLogOnEvents(logging.FinishCall), logging.WithLevels(levelOf)}
	onPanic := recovery.WithRecoveryHandler(s.recovered)
	return []grpc.ServerOption{
		grpc.ChainUnaryInterceptor(
			metrics.UnaryServerInterceptor(), logging.UnaryServerInterceptor(logger, logOptions...),
			func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
				response, err := handler(ctx, request)
				return response, asStatus(err)
			},
			recovery.UnaryServerInterceptor(onPanic), s.auth.Unary(s.grpcListener)),
		grpc.ChainStreamInterceptor(
			metrics.StreamServerInterceptor(), logging.StreamServerInterceptor(logger, logOptions...),
			func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
				return asStatus(handler(service, stream))
			},
			recovery.StreamServerInterceptor(onPanic), s.auth.Stream(s.grpcListener)),
	}
}

func asStatus(err error) error {
	if err == nil {
		return nil
	}
	return fault.Status(err).Err()
}

// levelOf keeps the log for what is the server's own fault. Callers are told of theirs.
func levelOf(code codes.Code) logging.Level {
	if code == codes.Internal || code == codes.DataLoss || code == codes.Unknown {
		return logging.LevelError
	}
	return logging.LevelDebug
}

// recovered logs where a panic was. Its value may hold content, unless it is the runtime's own.
func (s *Server) recovered(value any) error {
	what := fmt.Sprintf("%T", value)
	if err, ok := value.(runtime.Error); ok {
		what = err.Error()
	}
	s.log.Error("a request panicked", "panic", what, "stack", string(debug.Stack()))
	return errors.New("internal error: see the server's log")
}

func (s *Server) recoverHTTP(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer func() {
			switch value := recover(); value {
			case nil:
			case http.ErrAbortHandler: //nolint:errorlint // net/http compares it so too
				panic(value)
			default:
				httpapi.WriteError(w, s.recovered(value))
			}
		}()
		next.ServeHTTP(w, r)
	})
}
