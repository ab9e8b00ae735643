objects:
  - service: rds
    name: dBInstance
    settings:
      backupRetentionPeriod:
      deletionProtection:
      publiclyAccessible:
    kinds:
      - kind: Instance.rds
        provider: upjet
    calls:
      - name: ModifyDBInstance
        target: dBInstanceIdentifier
        byName: true
        pending: response.pendingModifiedValues
