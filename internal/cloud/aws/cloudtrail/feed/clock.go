package feed

import (
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"

	"github.com/driftwindow/driftwindow/internal/drift"
	"github.com/driftwindow/driftwindow/internal/drift/serverclock"
)

// rereadPeriod is how far a source goes back once it finds that its clock was ahead.
const rereadPeriod = 24 * time.Hour

// A measuringClient keeps a clock to AWS's. By one that runs ahead, a source
// would report as read a time that has not come, and never read it.
type measuringClient struct {
	next  aws.HTTPClient
	clock *serverclock.Clock
}

func measuring(next aws.HTTPClient, clock *serverclock.Clock) measuringClient {
	if next == nil {
		next = awshttp.NewBuildableClient()
	}
	return measuringClient{next, clock}
}

func (c measuringClient) Do(r *http.Request) (*http.Response, error) {
	return c.clock.Measure(r, c.next.Do)
}

// rewind takes back what a checkpoint says of the future, as one does that was
// saved by a clock that ran ahead. The source would read nothing until then.
func (p *progress) rewind(now time.Time) {
	if !p.Read.Until.After(now.Add(time.Minute)) {
		return
	}
	again := hourOf(now.Add(-rereadPeriod))
	p.Read, p.reported = drift.Span{From: drift.Earlier(p.Read.From, again), Until: again}, nil
}
