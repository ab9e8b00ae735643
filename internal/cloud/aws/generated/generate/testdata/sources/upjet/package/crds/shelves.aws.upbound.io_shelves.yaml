spec:
  group: shelves.aws.upbound.io
  names: {kind: Shelf}
  versions:
    - schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                forProvider:
                  properties:
                    name: {type: string}
                    retentionPeriod: {type: number}
                    enableDeletionProtection: {type: boolean}
                    alarmEnabled: {type: boolean}
                    healthCheck: {type: object, properties: {path: {type: string}}}
                    subnetIds: {type: array, items: {type: string}}
                    subnetIdRefs: {type: array, items: {type: object, properties: {name: {type: string}}}}
