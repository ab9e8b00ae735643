- object: sqs queue
  name: &url https://sqs.eu-west-1.amazonaws.com/111122223333/emails
  request: {queueUrl: *url}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Queue.sqs: [{}], classic Queue.sqs: [{externalName: emails}]}
      calls: [{CreateQueue: {queueUrl: null, queueName: emails}}, {DeleteQueue: {}}]
    - key: visibilityTimeoutSeconds
      values: [60, 0]
      kinds:
        upjet Queue.sqs:
          - {visibilityTimeoutSeconds: 60, kmsMasterKeyId: alias/a, maxMessageSize: 2048, messageRetentionSeconds: 600, receiveWaitTimeSeconds: 5, delaySeconds: 1,
            policy: &text '{"Statement": [{"Effect": "Deny"}]}', redrivePolicy: &redrive '{"deadLetterTargetArn":"arn:dead","maxReceiveCount":"3"}', redriveAllowPolicy: &allow '{"redrivePermission":"denyAll"}'}
        classic Queue.sqs:
          - {visibilityTimeout: 60, kmsMasterKeyId: alias/a, maximumMessageSize: 2048, messageRetentionPeriod: 600, receiveMessageWaitTimeSeconds: 5, sseEnabled: false,
            redrivePolicy: {deadLetterTargetArn: "arn:dead", maxReceiveCount: 3}}
      calls:
        - SetQueueAttributes: &attributes
            attributes: {VisibilityTimeout: "60", KmsMasterKeyId: alias/a, MaximumMessageSize: "2048", MessageRetentionPeriod: "600", ReceiveMessageWaitTimeSeconds: "5",
              DelaySeconds: "1", SqsManagedSseEnabled: "false", Policy: *text, RedrivePolicy: *redrive, RedriveAllowPolicy: *allow}
          CreateQueue: {<<: *attributes, queueUrl: null, queueName: emails, response: {queueUrl: *url}}
        - SetQueueAttributes: {attributes: {VisibilityTimeout: "0"}}
    - key: policy
      values: &edited ['{"Statement":{"Effect":"Deny"}}', "?"]
      kinds: {upjet QueuePolicy.sqs: [&policy {policy: *text}], classic Queue.sqs: [*policy]}
      calls: [{SetQueueAttributes: *attributes}, &edits {AddPermission: {label: a}, RemovePermission: {label: a}}]
    - key: redrivePolicy
      values: ['{"deadLetterTargetArn":"arn:dead","maxReceiveCount":3}', ""]
      kinds: {upjet QueueRedrivePolicy.sqs: [{redrivePolicy: *redrive}]}
      calls: [{SetQueueAttributes: *attributes}, {SetQueueAttributes: {attributes: {RedrivePolicy: ""}}}]
    - key: redriveAllowPolicy
      values: ['{"redrivePermission":"denyAll"}', ""]
      kinds: {upjet QueueRedriveAllowPolicy.sqs: [{redriveAllowPolicy: *allow}]}
      calls: [{SetQueueAttributes: *attributes}, {SetQueueAttributes: {attributes: {RedriveAllowPolicy: ""}}}]

- object: sns topic
  name: alerts
  request: {topicArn: &topic "arn:aws:sns:eu-west-1:111122223333:alerts"}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Topic.sns: [&whole {policy: *text, kmsMasterKeyId: alias/a}], classic Topic.sns: [*whole]}
      calls: [{CreateTopic: {topicArn: null, name: alerts, attributes: {Policy: *text, KmsMasterKeyId: alias/a}}}, {DeleteTopic: {}}]
    - key: policy
      values: *edited
      kinds: {upjet TopicPolicy.sns: [{arn: *topic, policy: *text}], upjet Topic.sns: [*policy], classic Topic.sns: [*policy]}
      calls: [{SetTopicAttributes: {attributeName: Policy, attributeValue: *text}}, *edits]
    - key: kmsKey
      values: ['"alias/a"', ""]
      kinds: {upjet Topic.sns: [*whole, {kmsMasterKeyId: ""}]}
      calls: [{SetTopicAttributes: {attributeName: KmsMasterKeyId, attributeValue: alias/a}}, {SetTopicAttributes: {attributeName: KmsMasterKeyId}}]

- object: sns subscription
  name: &subscription arn:aws:sns:eu-west-1:111122223333:alerts:1234abcd-12ab-34cd-56ef-1234567890ab
  request: {subscriptionArn: *subscription}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet TopicSubscription.sns: [&sqs {topicArn: *topic, protocol: sqs}], classic Subscription.sns: [*sqs]}
      calls: [{Subscribe: {<<: *sqs, subscriptionArn: null, response: {subscriptionArn: *subscription}}}, {Unsubscribe: {}}]
    - key: rawMessageDelivery
      values: [true, false]
      kinds: {upjet TopicSubscription.sns: [{rawMessageDelivery: true}], classic Subscription.sns: [{rawMessageDelivery: "true"}]}
      calls:
        - SetSubscriptionAttributes: {attributeName: RawMessageDelivery, attributeValue: "true"}
        - SetSubscriptionAttributes: {attributeName: RawMessageDelivery, attributeValue: "false"}
