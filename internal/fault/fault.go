// Package fault names the few classes of error that callers act on, and maps
// them to gRPC and HTTP statuses. A message never quotes content.
package fault

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// Class is a kind of failure. Test for one with errors.Is.
type Class struct {
	name string
	code codes.Code
	http int
}

// The classes. Only Unavailable is worth a retry.
var (
	Invalid         = &Class{"invalid", codes.InvalidArgument, http.StatusBadRequest}
	TooLarge        = &Class{"too large", codes.ResourceExhausted, http.StatusRequestEntityTooLarge}
	Unauthenticated = &Class{"unauthenticated", codes.Unauthenticated, http.StatusUnauthorized}
	Forbidden       = &Class{"forbidden", codes.PermissionDenied, http.StatusForbidden}
	NotFound        = &Class{"not found", codes.NotFound, http.StatusNotFound}
	Conflict        = &Class{"conflict", codes.FailedPrecondition, http.StatusConflict}
	Unavailable     = &Class{"unavailable", codes.Unavailable, http.StatusServiceUnavailable}
	Corrupt         = &Class{"corrupt", codes.DataLoss, http.StatusInternalServerError}

	canceled = &Class{"canceled", codes.Canceled, http.StatusServiceUnavailable}
	timedOut = &Class{"timed out", codes.DeadlineExceeded, http.StatusGatewayTimeout}
	internal = &Class{"internal", codes.Internal, http.StatusInternalServerError}
)

func (c *Class) Error() string { return c.name }

// Errorf makes an error of this class. It wraps with %w as fmt.Errorf does.
func (c *Class) Errorf(format string, args ...any) error {
	return &classified{class: c, error: fmt.Errorf(format, args...)}
}

type classified struct {
	class *Class
	error
}

// Unwrap lists the class first, so that the outermost class decides the status.
func (e *classified) Unwrap() []error { return []error{e.class, e.error} }

func classOf(err error) *Class {
	if class, ok := errors.AsType[*Class](err); ok {
		return class
	}
	switch {
	case errors.Is(err, context.Canceled):
		return canceled
	case errors.Is(err, context.DeadlineExceeded):
		return timedOut
	}
	return internal
}

// Status is the gRPC status for err.
func Status(err error) *status.Status {
	if class := classOf(err); class != internal {
		return status.New(class.code, err.Error())
	}
	if st, ok := status.FromError(err); ok {
		return st
	}
	return status.New(codes.Internal, err.Error())
}

// HTTPStatus is the HTTP status code for err.
func HTTPStatus(err error) int { return classOf(err).http }
