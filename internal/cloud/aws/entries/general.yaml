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

caseless: [elasticache, iam, rds, redshift]

# Fields that say where a name is unique.
within: [apiId, cluster, clusterName, eventBusName, restApiId, userPoolId]

inert:
  - "*:Reboot*"
  - "*:Failover*"
  - "*:Invoke*"
  - "*:Publish*"
  - "*:Send*"
  - "*:Test*"
  - "*:Start*Execution"
  - "*:Stop*Execution"
  - "*:Start*Query"
  - "*:Stop*Query"
  - "ecr:*Image*"
  - "ecr:*Layer*"
  - "iam:DeletePolicyVersion" # never the default one
  - "kms:RetireGrant"
  - "kms:RevokeGrant"
  - "logs:*LogStream"
  - "secretsmanager:UpdateSecretVersionStage"
  - "sqs:PurgeQueue"

noise:
  - allowMajorVersionUpgrade
  - applyImmediately
  - callerReference
  - clientRequestToken
  - clientToken
  - dryRun
  - force
  - honorCooldown
  - host
  - idempotencyToken
  - ifMatch
  - lockToken
  - revisionId
