spec:
  group: shelves.aws.crossplane.io
  names: {kind: Ladder}
  versions:
    - schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                forProvider:
                  properties:
                    height: {type: number}
