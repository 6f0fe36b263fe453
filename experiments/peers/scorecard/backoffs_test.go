package scorecard

import (
	"math"
	"testing"
	"time"

	avast "github.com/avast/retry-go/v4"
	aws "github.com/aws/aws-sdk-go-v2/aws/retry"
	cenkalti "github.com/cenkalti/backoff/v5"
	"github.com/googleapis/gax-go/v2"
	"github.com/hashicorp/go-retryablehttp"
	jpillora "github.com/jpillora/backoff"
	sethvargo "github.com/sethvargo/go-retry"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/stormproof/stormproof/internal/testkit/must"
	"github.com/stormproof/stormproof/props"
	"github.com/stormproof/stormproof/props/backofftest"
)

var (
	jittersAfterCap = []string{"within-limit"}
	ignoresBase     = []string{"grows"}
	noJitterAtCap   = []string{"jittered"}
)

var backoffs = []library{
	{"avast-default", "github.com/avast/retry-go/v4", backoff(newAvast(avast.CombineDelay(avast.BackOffDelay, avast.RandomDelay))), noJitterAtCap, []fault{
		{name: "avast-starts-doubled", only: "v4.6.1", clauses: []string{"grows"}, direct: avastStartsDoubled},
	}},
	{"aws", "github.com/aws/aws-sdk-go-v2", backoff(newAWS), ignoresBase, []fault{{name: "aws-lockstep", clauses: []string{"jittered"}, direct: awsLosesJitter}}},
	{"cenkalti", "github.com/cenkalti/backoff/v5", backoff(newCenkalti), jittersAfterCap, []fault{
		{name: "cenkalti-overflow", clauses: []string{"non-negative"}, direct: cenkaltiGoesNegative},
	}},
	{"gax", "github.com/googleapis/gax-go/v2", backoff(newGax), nil, []fault{{name: "gax-overflow", clauses: []string{"no-panic"}, direct: gaxPanics}}},
	{"jpillora", "github.com/jpillora/backoff", backoff(newJpillora), nil, []fault{
		{name: "jpillora-lockstep", clauses: []string{"jittered"}, direct: jpilloraLosesJitter},
	}},
	{"kubernetes", "k8s.io/apimachinery", backoff(newKubernetes), jittersAfterCap, []fault{
		{name: "kubernetes-overflow", clauses: []string{"non-negative"}, direct: kubernetesGoesNegative},
	}},
	{"retryablehttp", "github.com/hashicorp/go-retryablehttp", backoff(newRetryableHTTP), noJitterAtCap, nil},
	{"sethvargo", "github.com/sethvargo/go-retry", backoff(newSethvargo), jittersAfterCap, nil},
}

func backoff(newClient backofftest.NewClient) check {
	return func(t *testing.T, options ...props.Option) props.Report {
		return backofftest.Check(t, newClient, options...)
	}
}

// counting numbers the attempts, from first.
func counting(first int, delay func(attempt int) time.Duration) func() time.Duration {
	return func() time.Duration { first++; return delay(first - 1) }
}

func newAvast(delay avast.DelayTypeFunc) backofftest.NewClient {
	return func(base, limit time.Duration) func() time.Duration {
		var config avast.Config
		for _, option := range []avast.Option{avast.Delay(base), avast.MaxDelay(limit), avast.MaxJitter(base)} {
			option(&config)
		}
		// Its retry loop applies the cap.
		return counting(1, func(attempt int) time.Duration { return min(delay(uint(attempt), nil, &config), limit) })
	}
}

// Its base is always a second.
func newAWS(_, limit time.Duration) func() time.Duration {
	b := aws.NewExponentialJitterBackoff(limit)
	return counting(1, func(attempt int) time.Duration { return must.Get(b.BackoffDelay(attempt, nil)) })
}

func newCenkalti(base, limit time.Duration) func() time.Duration {
	b := cenkalti.NewExponentialBackOff()
	b.InitialInterval, b.MaxInterval = base, limit
	return b.NextBackOff
}

func newGax(base, limit time.Duration) func() time.Duration {
	return (&gax.Backoff{Initial: base, Max: limit}).Pause
}

func newJpillora(base, limit time.Duration) func() time.Duration {
	return (&jpillora.Backoff{Min: base, Max: limit, Jitter: true}).Duration
}

func newKubernetes(base, limit time.Duration) func() time.Duration {
	return wait.Backoff{Duration: base, Cap: limit, Factor: 2, Jitter: 0.1, Steps: math.MaxInt}.DelayFunc()
}

func newRetryableHTTP(base, limit time.Duration) func() time.Duration {
	return counting(0, func(attempt int) time.Duration { return retryablehttp.DefaultBackoff(base, limit, attempt, nil) })
}

func newSethvargo(base, limit time.Duration) func() time.Duration {
	b := sethvargo.WithJitterPercent(10, sethvargo.WithCappedDuration(limit, sethvargo.NewExponential(base)))
	return counting(0, func(attempt int) time.Duration { delay, _ := b(uint64(attempt)); return delay })
}
