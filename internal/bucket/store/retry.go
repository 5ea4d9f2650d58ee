package store

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// A call rides out a blip of about a second. Longer waits belong to its caller:
// the spool keeps its records, and a reader would rather hear of the outage.
const (
	maxAttempts  = 4
	firstBackoff = 50 * time.Millisecond
)

// attempt is the result of one try.
type attempt struct {
	err    error
	waited time.Duration
	// progressed means that a listing got further, and so earns new attempts.
	progressed bool
}

// request retries call. An attempt that timed out gives the next twice as long,
// since a GET's size is not known beforehand.
func (s *Store) request(ctx context.Context, op op, key string, timeout time.Duration, call func(context.Context) error) error {
	return s.retry(ctx, op, key, func() attempt {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		started := time.Now()
		err := call(ctx)
		if op == opGet && errors.Is(err, context.DeadlineExceeded) {
			timeout *= 2
		}
		return attempt{err: err, waited: time.Since(started)}
	})
}

func (s *Store) retry(ctx context.Context, op op, key string, try func() attempt) error {
	var failure error
	for n := 1; ctx.Err() == nil; n++ {
		result := try()
		if result.err != nil && ctx.Err() != nil {
			break
		}
		kind := classify(result.err)
		s.metrics.observe(op, kind, result.waited)
		if kind == succeeded {
			return nil
		}
		failure = s.explain(op, key, kind, result.err)
		if result.progressed {
			n = 1
		}
		if kind == badCredentials {
			s.s3.ForgetCredentials()
		}
		if again := kind == passing && n < maxAttempts || kind == badCredentials && n == 1; !again {
			return failure
		}
		limit := firstBackoff << (2 * (n - 1))
		select {
		case <-ctx.Done():
		case <-time.After(limit/2 + rand.N(limit/2)):
		}
	}
	// The caller gave up. What the store last said is the more useful cause.
	if failure != nil {
		return fmt.Errorf("%w (then: %w)", failure, ctx.Err())
	}
	return fmt.Errorf("%s %s in %s: %w", op, key, s, ctx.Err())
}
