package aws_test

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail"
	"github.com/aws/aws-sdk-go-v2/service/cloudtrail/types"
	"github.com/aws/smithy-go"
	"github.com/google/go-cmp/cmp"

	"github.com/driftwindow/driftwindow/test/aws"
)

// sdk returns the real client of a new server, without retries.
func sdk(t *testing.T, cloud *aws.Cloud, region string, opts aws.TrailOptions) *cloudtrail.Client {
	t.Helper()
	server := httptest.NewServer(aws.NewServer(cloud, opts))
	t.Cleanup(server.Close)
	return cloudtrail.New(cloudtrail.Options{
		Region: region, BaseEndpoint: &server.URL, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider("test", "test", ""),
	})
}

func account(t *testing.T) *aws.Cloud {
	t.Helper()
	cloud := aws.New()
	s := cloud.As(aws.CLI("oncall@example.com"))
	created := s.CreateBucket("invoices")
	_, read := s.GetBucket("invoices")
	if err := errors.Join(created, read, s.PutPublicAccessBlock("invoices", aws.PublicAccessBlock{}),
		s.CreateRole("billing", "{}")); err != nil {
		t.Fatal(err)
	}
	if err := s.DeleteBucket("absent"); !errors.Is(err, aws.ErrNotFound) {
		t.Fatalf("deleting what is not there gave %v", err)
	}
	return cloud
}

func TestLookupEvents(t *testing.T) {
	writes := []types.LookupAttribute{{AttributeKey: types.LookupAttributeKeyReadOnly, AttributeValue: new("false")}}
	cases := map[string]struct {
		region string
		opts   aws.TrailOptions
		query  cloudtrail.LookupEventsInput
		want   []string
	}{
		"newest first, in pages, with reads and failures": {
			region: aws.Region, opts: aws.TrailOptions{PageSize: 3},
			want: []string{"DeleteBucket(failed) PutBucketPublicAccessBlock GetBucketTagging", "CreateBucket"},
		},
		"writes only": {
			region: aws.Region, query: cloudtrail.LookupEventsInput{LookupAttributes: writes},
			want: []string{"DeleteBucket(failed) PutBucketPublicAccessBlock CreateBucket"},
		},
		"IAM logs in its own region": {region: aws.GlobalRegion, want: []string{"CreateRole"}},
		"nothing shows until it's due": {
			region: aws.Region, opts: aws.TrailOptions{Delay: time.Hour}, want: []string{""},
		},
		"nothing outside the period": {
			region: aws.Region, query: cloudtrail.LookupEventsInput{EndTime: new(time.Now().Add(-time.Hour))},
			want: []string{""},
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var got []string
			for pages := cloudtrail.NewLookupEventsPaginator(sdk(t, account(t), c.region, c.opts),
				&c.query); pages.HasMorePages(); {
				page, err := pages.NextPage(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				var names []string
				for _, e := range page.Events {
					name := *e.EventName
					if strings.Contains(*e.CloudTrailEvent, `"errorCode"`) {
						name += "(failed)"
					}
					names = append(names, name)
				}
				got = append(got, strings.Join(names, " "))
			}
			if diff := cmp.Diff(c.want, got); diff != "" {
				t.Errorf("pages (-want +got):\n%s", diff)
			}
		})
	}
}

func code(err error) string {
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		return refusal.ErrorCode()
	}
	return fmt.Sprint(err)
}

func TestATokenHoldsOnlyForItsOwnQuery(t *testing.T) {
	client := sdk(t, account(t), aws.Region, aws.TrailOptions{PageSize: 1})
	first, err := client.LookupEvents(t.Context(), &cloudtrail.LookupEventsInput{})
	if err != nil {
		t.Fatal(err)
	}
	_, err = client.LookupEvents(t.Context(),
		&cloudtrail.LookupEventsInput{NextToken: first.NextToken, EndTime: new(time.Now())})
	if got := code(err); got != "InvalidNextTokenException" {
		t.Errorf("got %s", got)
	}
}

func TestABurstIsThrottled(t *testing.T) {
	client := sdk(t, aws.New(), aws.Region, aws.TrailOptions{})
	for range 200 {
		if _, err := client.LookupEvents(t.Context(),
			&cloudtrail.LookupEventsInput{}); code(err) == "ThrottlingException" {
			return
		}
	}
	t.Error("200 requests in a row were let through")
}
