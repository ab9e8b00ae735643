package aws

import "maps"

// A Queue is an SQS queue's attributes, such as VisibilityTimeout.
type Queue map[string]string

// QueueURL returns the URL by which calls address a queue.
func QueueURL(name string) string {
	return "https://sqs." + Region + ".amazonaws.com/" + Account + "/" + name
}

// QueueARN returns a queue's ARN.
func QueueARN(name string) string { return "arn:aws:sqs:" + Region + ":" + Account + ":" + name }

func queueRequest(name, url string) request {
	return request{service: "sqs", name: name, target: url, parameters: object{"queueUrl": url}}
}

// CreateQueue makes a queue, with defaults for the attributes not given.
func (s Session) CreateQueue(name string, attributes Queue) error {
	url := QueueURL(name)
	queue := Queue{"VisibilityTimeout": "30", "MessageRetentionPeriod": "345600"}
	maps.Copy(queue, attributes)
	return s.cloud.queues.create(s, request{
		service: "sqs", name: "CreateQueue", target: url,
		parameters: object{"queueName": name, "attributes": attributes}, response: object{"queueUrl": url},
	}, queue)
}

// GetQueue reads a queue.
func (s Session) GetQueue(url string) (Queue, error) {
	return s.cloud.queues.get(s, queueRequest("GetQueueAttributes", url))
}

// SetQueueAttributes changes the given attributes and keeps the others.
func (s Session) SetQueueAttributes(url string, attributes Queue) error {
	r := queueRequest("SetQueueAttributes", url)
	r.parameters["attributes"] = attributes
	return s.cloud.queues.change(s, r, func(q *Queue) error {
		*q = maps.Clone(*q)
		maps.Copy(*q, attributes)
		return nil
	})
}

// DeleteQueue deletes a queue.
func (s Session) DeleteQueue(url string) error {
	return s.cloud.queues.remove(s, queueRequest("DeleteQueue", url))
}
