objects:
  - service: cloudtrail
    name: trail
    settings:
      enableLogFileValidation:
      eventSelectors: {shape: set}
      includeGlobalServiceEvents:
      insightTypes:
      isMultiRegionTrail:
      isOrganizationTrail:
      kmsKey:
      logGroup:
      logging:
      s3BucketName:
      s3KeyPrefix:
    kinds:
      - kind: Trail.cloudtrail
        provider: upjet
        fields:
          - &kmsKey {setting: kmsKey, from: kmsKeyId}
          - {setting: logGroup, from: cloudWatchLogsGroupArn}
          - {setting: logging, from: enableLogging}
          - {setting: insightTypes, from: insightSelector.insightType}
          - setting: eventSelectors
            each: eventSelector
            member: &selector "{readWriteType|=All} management={includeManagementEvents|=true} {excludeManagementEventSources} {dataResource|dataResources}"
          - {setting: eventSelectors, each: advancedEventSelector, member: "{fieldSelector}"}
    calls:
      - name: UpdateTrail
        target: name
        byName: true
        sets: &trail [*kmsKey, {setting: logGroup, from: cloudWatchLogsLogGroupArn}]
      - {name: CreateTrail, target: name, creates: true, byName: true, sets: *trail}
      - {name: DeleteTrail, target: name, deletes: true}
      - {name: StartLogging, target: name, sets: [{setting: logging, value: true}]}
      - {name: StopLogging, target: name, sets: [{setting: logging, value: false}]}
      - {name: PutInsightSelectors, target: trailName, sets: [{setting: insightTypes, from: insightSelectors.insightType, whole: true}]}
      - name: PutEventSelectors
        target: trailName
        sets:
          - {setting: eventSelectors, each: eventSelectors, member: *selector, whole: true}
          - {setting: eventSelectors, each: advancedEventSelectors, member: "{fieldSelectors}"}
