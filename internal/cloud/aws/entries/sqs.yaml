objects:
  - service: sqs
    name: queue
    settings:
      delaySeconds:
      kmsKey:
      maxMessageSize: {automatic: true} # AWS has raised the default
      messageRetentionSeconds:
      policy:
      receiveWaitTimeSeconds:
      redriveAllowPolicy:
      redrivePolicy:
      sqsManagedSseEnabled: {automatic: true} # gives way to a KMS key
      visibilityTimeoutSeconds:
    kinds:
      - {kind: Queue.sqs, provider: upjet, fields: [&kmsKey {setting: kmsKey, from: kmsMasterKeyId}]}
      - kind: Queue.sqs
        provider: classic
        spec:
          - *kmsKey
          - {setting: maxMessageSize, from: maximumMessageSize}
          - {setting: messageRetentionSeconds, from: messageRetentionPeriod}
          - {setting: receiveWaitTimeSeconds, from: receiveMessageWaitTimeSeconds}
          - &redrive {setting: redrivePolicy, from: redrivePolicy}
          - {setting: sqsManagedSseEnabled, from: sseEnabled}
          - {setting: visibilityTimeoutSeconds, from: visibilityTimeout}
      - {kind: QueuePolicy.sqs, provider: upjet, parent: queueUrl, fields: [{setting: policy, from: policy}]}
      - {kind: QueueRedrivePolicy.sqs, provider: upjet, parent: queueUrl, fields: [*redrive]}
      - {kind: QueueRedriveAllowPolicy.sqs, provider: upjet, parent: queueUrl, fields: [{setting: redriveAllowPolicy, from: redriveAllowPolicy}]}
    calls:
      - name: SetQueueAttributes
        target: queueUrl
        byName: true
        sets: &attributes
          - {setting: kmsKey, from: attributes.KmsMasterKeyId}
          - {setting: maxMessageSize, from: attributes.MaximumMessageSize}
          - {setting: messageRetentionSeconds, from: attributes.MessageRetentionPeriod}
          - {setting: policy, from: attributes.Policy}
          - {setting: receiveWaitTimeSeconds, from: attributes.ReceiveMessageWaitTimeSeconds}
          - {setting: redriveAllowPolicy, from: attributes.RedriveAllowPolicy}
          - {setting: redrivePolicy, from: attributes.RedrivePolicy}
          - {setting: visibilityTimeoutSeconds, from: attributes.VisibilityTimeout}
      - {name: CreateQueue, target: response.queueUrl|queueName, creates: true, byName: true, sets: *attributes}
      - {name: DeleteQueue, target: queueUrl, deletes: true}
      - {name: AddPermission, target: queueUrl, sets: &edit [{setting: policy, unknown: true}]}
      - {name: RemovePermission, target: queueUrl, sets: *edit}
