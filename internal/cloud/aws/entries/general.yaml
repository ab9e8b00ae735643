# What the general rules need to know of every service.

# API groups whose calls are logged under another eventSource.
services:
  accessanalyzer: [access-analyzer]
  acmpca: [acm-pca]
  amp: [aps]
  apigatewayv2: [apigateway]
  appautoscaling: [autoscaling, application-autoscaling]
  appintegrations: [app-integrations]
  autoscalingplans: [autoscaling-plans]
  bedrockagent: [bedrock]
  bedrockagentcore: [bedrock-agentcore]
  cache: [elasticache]
  cloudcontrol: [cloudcontrolapi]
  cloudwatch: [monitoring]
  cloudwatchevents: [events]
  cloudwatchlogs: [logs]
  codeguruprofiler: [codeguru-profiler]
  codestarconnections: [codestar-connections]
  codestarnotifications: [codestar-notifications]
  cognitoidentity: [cognito-identity]
  cognitoidentityprovider: [cognito-idp]
  cognitoidp: [cognito-idp]
  configservice: [config]
  database: [rds]
  deploy: [codedeploy]
  docdb: [rds]
  ecrpublic: [ecr-public]
  efs: [elasticfilesystem]
  elasticsearch: [es]
  elb: [elasticloadbalancing]
  elbv2: [elasticloadbalancing]
  emr: [elasticmapreduce]
  emrcontainers: [emr-containers]
  emrserverless: [emr-serverless]
  keyspaces: [cassandra]
  kinesisanalyticsv2: [kinesisanalytics]
  lexmodels: [lex]
  licensemanager: [license-manager]
  location: [geo]
  mq: [amazonmq]
  mwaa: [airflow]
  neptune: [rds]
  networkfirewall: [network-firewall]
  opensearch: [es]
  opensearchserverless: [aoss]
  opensearchservice: [es]
  prometheusservice: [aps]
  redshiftserverless: [redshift-serverless]
  resourcegroups: [resource-groups]
  route53recoverycontrolconfig: [route53-recovery-control-config]
  route53recoveryreadiness: [route53-recovery-readiness]
  s3control: [s3]
  sesv2: [ses]
  sfn: [states]
  ssoadmin: [sso]
  timestreaminfluxdb: [timestream-influxdb]
  timestreamwrite: [timestream]
  verifiedaccess: [ec2]
  vpc: [ec2]
  vpclattice: [vpc-lattice]
  wafregional: [waf-regional]

global:
  - account
  - budgets
  - ce
  - cloudfront
  - cur
  - globalaccelerator
  - iam
  - networkmanager
  - organizations
  - rolesanywhere
  - route53
  - route53recoverycontrolconfig
  - route53recoveryreadiness
  - waf
  - AccountPublicAccessBlock.s3control
  - Gateway.directconnect
  - GatewayAssociation.directconnect
  - GlobalSettings.backup
  - MultiRegionAccessPoint.s3control
  - MultiRegionAccessPointPolicy.s3control

# Those of them that do not log in us-east-1.
homeRegions:
  globalaccelerator: us-west-2
  networkmanager: us-west-2
  route53recoverycontrolconfig: us-west-2
  route53recoveryreadiness: us-west-2
  MultiRegionAccessPoint.s3control: us-west-2
  MultiRegionAccessPointPolicy.s3control: us-west-2

caseless: [elasticache, iam, rds, redshift, route53]

# Fields that say where a name is unique.
within: [apiId, cluster, clusterName, eventBusName, restApiId, userPoolId]

inert:
  - "*:Reboot*"
  - "*:PutRecord*"
  - "*:Failover*"
  - "*:Invoke*"
  - "*:Publish*"
  - "*:Send*"
  - "*:Test*"
  - "*:Start*Execution"
  - "*:Stop*Execution"
  - "*:Start*Query"
  - "*:Stop*Query"
  - "dynamodb:*Item"
  - "ecr:*Image"
  - "ecr:StartImageScan"
  - "ecr:*Layer*"
  - "ecs:*ContainerInstance*"
  - "ecs:*Task"
  - "ecs:*TaskProtection"
  - "ecs:*TaskSet"
  - "iam:DeletePolicyVersion" # never the default one
  - "logs:PutLogEvents"
  - "monitoring:*AlarmMuteRule"
  - "secretsmanager:UpdateSecretVersionStage"
  - "sqs:PurgeQueue"

# What resources are for. Where nothing declares the setting, these are no change.
routine:
  - by: anyone
    calls:
      - secretsmanager:PutSecretValue
    settings: [(UpdateSecret), secretBinary, secretString] # CloudTrail leaves a value out
  - by: program
    calls:
      - autoscaling:*Instances
      - autoscaling:*ScheduledAction
      - autoscaling:*ScheduledUpdateGroupAction
      - ec2:*PrivateIpAddresses
      - ec2:*Ipv6Addresses
      - ec2:AttachNetworkInterface
      - ec2:AttachVolume
      - ec2:DetachVolume
      - elasticache:*ReplicaCount
      - elasticache:ModifyReplicationGroupShardConfiguration
      - elasticloadbalancing:*Targets
      - elasticloadbalancing:*Instances*LoadBalancer
      - lambda:*ProvisionedConcurrencyConfig
      - rds:ModifyCurrentDBClusterCapacity
      - sagemaker:UpdateEndpointWeightsAndCapacities
      - vpc-lattice:*Targets
    settings:
      - "*desiredCapacity"
      - "*desiredCount"
      - "*desiredInstances"
      - "*desiredSize"
      - "*desiredVcpus"
      - "*readCapacity"
      - "*targetCapacity"
      - "*writeCapacity"
      - shardCount
  - by: service
    calls:
      - eks:*AccessEntry
      - eks:*AccessPolicy
      - kms:*Grant

noise:
  - acceptLanguage
  - allowMajorVersionUpgrade
  - applyImmediately
  - bypassPolicyLockoutSafetyCheck
  - callerReference
  - changeToken
  - clientRequestToken
  - clientToken
  - currentVersion
  - dryRun
  - expected*
  - force
  - forceDelete*
  - forceNewDeployment
  - forceUpdate*
  - honorCooldown
  - host
  - idempotencyToken
  - ifMatch
  - lockToken
  - overwrite
  - resolveConflicts
  - revisionId
  - rotateImmediately
  - rotateMasterUserPassword
  - scalingType
  - template
  - updateToken
