package upload

import (
	"context"

	_ "go.opentelemetry.io/proto/otlp/collector/logs/v1"  // for gRPC reflection
	_ "go.opentelemetry.io/proto/otlp/collector/trace/v1" // likewise
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	contentdv1 "github.com/contentd/contentd/api/proto/contentd/v1"
	"github.com/contentd/contentd/authz"
	"github.com/contentd/contentd/internal/codec/otlp"
)

// RegisterGRPC adds Upload and the OTLP services. They are unary on the wire,
// but registered as streams, so that the caller is known before the message is
// read: stream interceptors apply to them, and the server's receive limit does not.
func (s *Service) RegisterGRPC(server grpc.ServiceRegistrar) {
	register := func(service, method, via string, handle func(ctx context.Context, tenant string) (proto.Message, error)) {
		handler := func(_ any, stream grpc.ServerStream) (err error) {
			defer func() { s.count(via, err) }()
			caller, err := authz.Require(stream.Context(), authz.Write)
			if err != nil {
				return err
			}
			reply, err := handle(stream.Context(), caller.Tenant)
			if err != nil {
				return err
			}
			return stream.SendMsg(reply)
		}
		streams := []grpc.StreamDesc{{StreamName: method, Handler: handler, ServerStreams: true}}
		server.RegisterService(&grpc.ServiceDesc{ServiceName: service, Streams: streams}, nil)
	}
	register(contentdv1.UploadService_ServiceDesc.ServiceName, "Upload", "upload", s.uploadGRPC)
	for _, signal := range []otlp.Signal{otlp.Traces, otlp.Logs} {
		register(signal.Service, "Export", "otlp_grpc", func(ctx context.Context, tenant string) (proto.Message, error) {
			return s.exportGRPC(ctx, tenant, signal)
		})
	}
}

func (s *Service) uploadGRPC(ctx context.Context, tenant string) (reply proto.Message, err error) {
	err = s.gate.ReadGRPC(ctx, tenant, s.uploadLimit, func(body []byte) error {
		reply, err = s.pipeline.Upload(ctx, body)
		return err
	})
	return reply, err
}

func (s *Service) exportGRPC(ctx context.Context, tenant string, signal otlp.Signal) (proto.Message, error) {
	var response otlp.Response
	err := s.gate.ReadGRPC(ctx, tenant, s.otlpLimit, func(body []byte) (err error) {
		response, err = s.export(ctx, signal, body)
		return err
	})
	return otlp.Encoded(response.Proto()), err
}
