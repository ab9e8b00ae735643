objects:
  - service: sqs
    name: queue
    settings:
      policy:
      visibilityTimeoutSeconds:
      messageRetentionSeconds:
    kinds:
      - kind: Queue.sqs
        provider: upjet
      - kind: Queue.sqs
        provider: classic
        spec:
          - {setting: visibilityTimeoutSeconds, from: visibilityTimeout}
          - {setting: messageRetentionSeconds, from: messageRetentionPeriod}
    calls:
      - name: SetQueueAttributes
        target: queueUrl
        byName: true
        sets:
          - {setting: visibilityTimeoutSeconds, from: attributes.VisibilityTimeout}
          - {setting: messageRetentionSeconds, from: attributes.MessageRetentionPeriod}
