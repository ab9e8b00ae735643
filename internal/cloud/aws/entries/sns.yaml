objects:
  - service: sns
    name: topic
    settings:
      deliveryPolicy:
      displayName:
      kmsKey:
      policy:
    kinds:
      - {kind: Topic.sns, fields: [&kmsKey {setting: kmsKey, from: kmsMasterKeyId}]}
      - {kind: TopicPolicy.sns, provider: upjet, parent: arn, fields: [&policy {setting: policy, from: policy}]}
    calls:
      - name: CreateTopic
        target: response.topicArn|name
        creates: true
        byName: true
        sets:
          - {setting: kmsKey, from: attributes.KmsMasterKeyId}
          - {setting: policy, from: attributes.Policy}
      - {name: DeleteTopic, target: topicArn, deletes: true}
      - {name: SetTopicAttributes, target: topicArn, byName: true, sets: [*kmsKey, *policy]}
      - {name: AddPermission, target: topicArn, sets: &edit [{setting: policy, unknown: true}]}
      - {name: RemovePermission, target: topicArn, sets: *edit}

  - service: sns
    name: subscription
    settings:
      filterPolicy:
      rawMessageDelivery:
      redrivePolicy:
    kinds:
      - {kind: TopicSubscription.sns, provider: upjet}
      - {kind: Subscription.sns, provider: classic}
    calls:
      - {name: Subscribe, target: response.subscriptionArn, creates: true, byName: true}
      - {name: Unsubscribe, target: subscriptionArn, deletes: true}
      - {name: SetSubscriptionAttributes, target: subscriptionArn, byName: true}
