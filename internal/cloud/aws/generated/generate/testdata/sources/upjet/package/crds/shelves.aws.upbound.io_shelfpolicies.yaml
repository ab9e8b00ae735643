spec:
  group: shelves.aws.upbound.io
  names: {kind: ShelfPolicy}
  versions:
    - schema:
        openAPIV3Schema:
          properties:
            spec:
              properties:
                forProvider:
                  properties:
                    shelf: {type: string}
                    policy: {type: string}
