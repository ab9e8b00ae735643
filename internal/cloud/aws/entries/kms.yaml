objects:
  - service: kms
    name: key
    settings:
      enabled:
      grants: {shape: set}
      policy:
      rotation:
      rotationPeriodInDays: {automatic: true}
      scheduledDeletion: {lasting: true}
    kinds:
      - kind: Key.kms
        provider: upjet
        fields:
          - {setting: enabled, from: isEnabled}
          - &rotation {setting: rotation, from: enableKeyRotation}
      - {kind: ReplicaKey.kms, provider: upjet}
      - kind: Key.kms
        provider: classic
        spec: [*rotation]
        status:
          - {setting: scheduledDeletion, value: true, when: {keyState: PendingDeletion}}
          - {setting: scheduledDeletion, absent: true, unless: {keyState: PendingDeletion}}
      - kind: Grant.kms
        parent: keyId
        fields:
          - {setting: grants, member: &grant "{granteePrincipal} {operations} {constraints}", id: grantId|externalName}
    calls:
      - name: CreateKey
        target: response.keyMetadata.keyId
        creates: true
        byName: true
        ignore: [bypassPolicyLockoutSafetyCheck]
        sets: [{setting: enabled, value: true}]
      - {name: ScheduleKeyDeletion, target: keyId, deletes: true, sets: [{setting: scheduledDeletion, value: true}]}
      - {name: CancelKeyDeletion, target: keyId, creates: true, sets: [{setting: scheduledDeletion, absent: true}]}
      - {name: PutKeyPolicy, target: keyId, sets: [{setting: policy, from: policy}]}
      - {name: EnableKey, target: keyId, sets: [{setting: enabled, value: true}]}
      - {name: DisableKey, target: keyId, sets: [{setting: enabled, value: false}]}
      - {name: EnableKeyRotation, target: keyId, byName: true, sets: [{setting: rotation, value: true}]}
      - {name: DisableKeyRotation, target: keyId, sets: [{setting: rotation, value: false}]}
      # Services make and retire grants whenever they use a key.
      - {name: CreateGrant, target: keyId, sets: [{setting: grants, member: *grant, id: response.grantId, unless: &service {call.channel: aws-service}}]}
      - {name: RevokeGrant, target: keyId, sets: &revoke [{setting: grants, id: grantId, absent: true, unless: *service}]}
      - {name: RetireGrant, target: keyId, sets: *revoke}
