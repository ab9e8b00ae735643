package feed

import "testing"

func FuzzParseNotice(f *testing.F) {
	f.Add(`{"s3Bucket":"b","s3ObjectKey":["k",""]}`)
	f.Add(`{"Records":[{"eventSource":"aws:s3","eventName":"ObjectCreated:Put","s3":{"bucket":{"name":"b"},` +
		`"object":{"key":"a+%2"}}}]}`)
	f.Add(`{"source":"aws.s3","detail-type":"Object Created","detail":{"bucket":{"name":"b"},"object":{"key":"k"}}}`)
	f.Add(`{"Type":"Notification","Message":"{\"Event\":\"s3:TestEvent\"}"}`)
	f.Fuzz(func(t *testing.T, body string) {
		announced, ok := parseNotice(body)
		for _, o := range announced {
			if !ok || o.bucket == "" || o.key == "" {
				t.Errorf("parseNotice(%q) = %v, %t", body, announced, ok)
			}
		}
	})
}
