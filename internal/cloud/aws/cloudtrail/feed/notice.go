package feed

import (
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// A notice is any of the messages that announce new objects in a bucket.
type notice struct {
	// From SNS, around any of the others.
	Type    string `json:"Type"`
	Message string `json:"Message"`

	// From CloudTrail.
	Bucket string   `json:"s3Bucket"`
	Keys   []string `json:"s3ObjectKey"`

	// From S3.
	Event   string `json:"Event"`
	Records []struct {
		Source string       `json:"eventSource"`
		Name   string       `json:"eventName"`
		S3     noticeObject `json:"s3"`
	} `json:"Records"`

	// From S3, through EventBridge.
	Source     string       `json:"source"`
	DetailType string       `json:"detail-type"`
	Detail     noticeObject `json:"detail"`
}

type noticeObject struct {
	Bucket struct {
		Name string `json:"name"`
	} `json:"bucket"`
	Object struct {
		Key string `json:"key"`
	} `json:"object"`
}

// parseNotice returns the objects that a message announces, which are none if
// it only tests the set-up. It returns false for a message that is no notice.
func parseNotice(body string) ([]object, bool) {
	var n notice
	err := json.Unmarshal([]byte(body), &n)
	if err == nil && n.Type == "Notification" {
		body, n = n.Message, notice{}
		err = json.Unmarshal([]byte(body), &n)
	}
	switch {
	case strings.TrimSpace(body) == "CloudTrail validation message.":
		return nil, true
	case err != nil:
		return nil, false
	}
	return n.objects()
}

func (n notice) objects() (announced []object, ok bool) {
	switch {
	case n.Event == "s3:TestEvent":
		return nil, true
	case n.Bucket != "":
		for _, key := range n.Keys {
			announced = append(announced, object{n.Bucket, key})
		}
	case n.Source == "aws.s3" && strings.HasPrefix(n.DetailType, "Object "):
		if n.DetailType != "Object Created" {
			return nil, true
		}
		announced = append(announced, object{n.Detail.Bucket.Name, n.Detail.Object.Key})
	case len(n.Records) > 0:
		// A trail's log has Records too, and in them an eventSource of s3.amazonaws.com.
		for _, r := range n.Records {
			key, err := url.QueryUnescape(r.S3.Object.Key)
			if r.Source != "aws:s3" || err != nil {
				return nil, false
			}
			if strings.HasPrefix(r.Name, "ObjectCreated:") {
				announced = append(announced, object{r.S3.Bucket.Name, key})
			}
		}
		if len(announced) == 0 {
			return nil, true
		}
	}
	for _, o := range announced {
		if o.bucket == "" || o.key == "" {
			return nil, false
		}
	}
	return announced, len(announced) > 0
}
