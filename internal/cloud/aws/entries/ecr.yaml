objects:
  - service: ecr
    name: repository
    settings:
      imageTagMutability:
      policy:
      scanOnPush:
    kinds:
      - {kind: Repository.ecr, fields: &scan [{setting: scanOnPush, from: imageScanningConfiguration.scanOnPush}]}
      - {kind: RepositoryPolicy.ecr, provider: upjet, parent: repository, fields: [{setting: policy, from: policy}]}
      - {kind: RepositoryPolicy.ecr, provider: classic, parent: repositoryName, spec: [{setting: policy, from: rawPolicy|policy}]}
    calls:
      - {name: CreateRepository, target: repositoryName, creates: true, byName: true, sets: *scan}
      - {name: DeleteRepository, target: repositoryName, deletes: true}
      - {name: SetRepositoryPolicy, target: repositoryName, sets: [{setting: policy, from: policyText}]}
      - {name: DeleteRepositoryPolicy, target: repositoryName, sets: [{setting: policy, absent: true}]}
      - {name: PutImageScanningConfiguration, target: repositoryName, sets: *scan}
      - {name: PutImageTagMutability, target: repositoryName, sets: [{setting: imageTagMutability, from: imageTagMutability}]}
