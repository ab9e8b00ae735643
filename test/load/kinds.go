package load

// A kind is a set of JSON templates, whose variables resource.fill knows.
type kind struct {
	apiVersion, name string
	externalName     string
	ofBucket         bool // it configures a bucket, and has its name
	spec, status     string
	// declared and changed are the two values of the setting that drifts.
	declared, changed string

	create, set, remove, read operation

	specFields, statusFields string
}

// An operation is an AWS call, with templates of its request and response.
type operation struct{ service, name, request, response string }

type kinds struct {
	bucket, publicAccessBlock, versioning, queue, namespacedQueue, database, role, function, securityGroup *kind
}

func newKinds() kinds {
	complete := func(k kind) *kind {
		sample := resource{kind: &k}
		k.specFields = ownedFields(sample.fill(`{"metadata":{"annotations":{"argocd.argoproj.io/tracking-id":""}},`+
			`"spec":{"deletionPolicy":"","managementPolicies":[],"providerConfigRef":{"name":""},"forProvider":`+k.spec+
			`}}`, false))
		k.statusFields = ownedFields(sample.fill(`{"status":{"conditions":[],"atProvider":`+k.status+`}}`, false))
		return &k
	}
	return kinds{
		bucket: complete(bucket()), publicAccessBlock: complete(publicAccessBlock()),
		versioning:      complete(versioning()),
		queue:           complete(queue("sqs.aws.upbound.io/v1beta1")),
		namespacedQueue: complete(queue("sqs.aws.m.upbound.io/v1beta1")),
		database:        complete(database()), role: complete(role()), function: complete(function()),
		securityGroup: complete(securityGroup()),
	}
}

func onBucket(name, parameters string) operation {
	return operation{
		"s3", name, `{"bucketName":"$name","Host":"$name.s3.$region.amazonaws.com",` + parameters + `}`, "null",
	}
}

const s3Namespace = `"xmlns":"http://s3.amazonaws.com/doc/2006-03-01/"`

func bucket() kind {
	const tags = `{"classification":"$value","team":"$team"}`
	return kind{
		apiVersion: "s3.aws.upbound.io/v1beta1", name: "Bucket", externalName: "$name", declared: "confidential",
		changed: "public",
		spec:    `{"forceDestroy":false,"region":"$region","tags":` + tags + `}`,
		status: `{"accelerationStatus":"","arn":"arn:aws:s3:::$name","bucketDomainName":"$name.s3.amazonaws.com",` +
			`"bucketRegionalDomainName":"$name.s3.$region.amazonaws.com",` +
			`"forceDestroy":false,"hostedZoneId":"Z3AQBSTGFYJSTF","id":"$name","objectLockEnabled":false,"policy":"",` +
			`"region":"$region","requestPayer":"BucketOwner",` +
			`"serverSideEncryptionConfiguration":[{"rule":[{"applyServerSideEncryptionByDefault":` +
			`[{"kmsMasterKeyId":"","sseAlgorithm":"AES256"}],"bucketKeyEnabled":false}]}],` +
			`"tags":` + tags + `,"tagsAll":` + tags + `}`,
		create: onBucket("CreateBucket",
			`"CreateBucketConfiguration":{`+s3Namespace+`,"LocationConstraint":"$region"}`),
		set: onBucket("PutBucketTagging", `"tagging":"","Tagging":{`+s3Namespace+
			`,"TagSet":{"Tag":[{"Key":"classification","Value":"$value"},{"Key":"team","Value":"$team"}]}}`),
		read: onBucket("GetBucketTagging", `"tagging":""`),
	}
}

func publicAccessBlock() kind {
	const settings = `"blockPublicAcls":$value,"blockPublicPolicy":$value,"bucket":"$name","ignorePublicAcls":true,` +
		`"region":"$region","restrictPublicBuckets":true`
	put := onBucket("PutBucketPublicAccessBlock",
		`"publicAccessBlock":"","PublicAccessBlockConfiguration":{`+s3Namespace+
			`,"BlockPublicAcls":$value,"BlockPublicPolicy":$value,"IgnorePublicAcls":true,`+
			`"RestrictPublicBuckets":true}`)
	return kind{
		apiVersion: "s3.aws.upbound.io/v1beta1", name: "BucketPublicAccessBlock", externalName: "$name", ofBucket: true,
		declared: "true", changed: "false",
		spec: `{` + settings + `}`, status: `{"id":"$name",` + settings + `}`,
		create: put, set: put, read: onBucket("GetBucketPublicAccessBlock", `"publicAccessBlock":""`),
	}
}

func versioning() kind {
	put := onBucket("PutBucketVersioning",
		`"versioning":"","VersioningConfiguration":{`+s3Namespace+`,"Status":"$value"}`)
	return kind{
		apiVersion: "s3.aws.upbound.io/v1beta1", name: "BucketVersioning", externalName: "$name", ofBucket: true,
		declared: "Enabled", changed: "Suspended",
		spec: `{"bucket":"$name","region":"$region","versioningConfiguration":[{"status":"$value"}]}`,
		status: `{"bucket":"$name","expectedBucketOwner":"","id":"$name","region":"$region",` +
			`"versioningConfiguration":[{"mfaDelete":"","status":"$value"}]}`,
		create: put, set: put, read: onBucket("GetBucketVersioning", `"versioning":""`),
	}
}

func queue(apiVersion string) kind {
	const settings = `"messageRetentionSeconds":345600,"name":"$name","region":"$region","tags":$tags,` +
		`"visibilityTimeoutSeconds":$value`
	return kind{
		apiVersion: apiVersion, name: "Queue", externalName: "https://sqs.$region.amazonaws.com/$account/$name",
		declared: "60", changed: "900",
		spec: `{` + settings + `}`,
		status: `{"arn":"arn:aws:sqs:$region:$account:$name","contentBasedDeduplication":false,` +
			`"deduplicationScope":"","delaySeconds":0,"fifoQueue":false,"fifoThroughputLimit":"",` +
			`"id":"$external","kmsDataKeyReusePeriodSeconds":300,"kmsMasterKeyId":"","maxMessageSize":262144,` +
			`"policy":"","receiveWaitTimeSeconds":0,"redriveAllowPolicy":"",` +
			`"redrivePolicy":"","sqsManagedSseEnabled":true,"tagsAll":$tags,"url":"$external",` + settings + `}`,
		create: operation{
			"sqs", "CreateQueue",
			`{"queueName":"$name","attributes":{"MessageRetentionPeriod":"345600","VisibilityTimeout":"$value"},` +
				`"tags":$tags}`, `{"queueUrl":"$external"}`,
		},
		set: operation{
			"sqs", "SetQueueAttributes", `{"queueUrl":"$external","attributes":{"VisibilityTimeout":"$value"}}`, "null",
		},
		remove: operation{"sqs", "DeleteQueue", `{"queueUrl":"$external"}`, "null"},
		read:   operation{"sqs", "ListQueueTags", `{"queueUrl":"$external"}`, "null"},
	}
}

func database() kind {
	const (
		settings = `"allocatedStorage":100,"backupRetentionPeriod":14,"dbSubnetGroupName":"private",` +
			`"deletionProtection":true,"engine":"postgres","engineVersion":"16.4",` +
			`"identifier":"$name","instanceClass":"db.r6g.large","multiAz":true,"publiclyAccessible":$value,` +
			`"region":"$region","storageEncrypted":true,"tags":$tags,"username":"app"`
		arn      = "arn:aws:rds:$region:$account:db:$name"
		instance = `{"dBInstanceIdentifier":"$name","dBInstanceClass":"db.r6g.large","engine":"postgres",` +
			`"dBInstanceStatus":"available","masterUsername":"app","allocatedStorage":100,` +
			`"endpoint":{"address":"$name.$region.rds.amazonaws.com","port":5432},` +
			`"preferredBackupWindow":"03:10-03:40","backupRetentionPeriod":14,` +
			`"vpcSecurityGroups":[{"vpcSecurityGroupId":"sg-0a1b2c3d4e5f60718","status":"active"}],` +
			`"dBParameterGroups":[{"dBParameterGroupName":"default.postgres16","parameterApplyStatus":"in-sync"}],` +
			`"dBSubnetGroup":{"dBSubnetGroupName":"private","vpcId":"vpc-0f1e2d3c4b5a69788",` +
			`"subnetGroupStatus":"Complete","subnets":[` +
			`{"subnetIdentifier":"subnet-01a2b3c4d5e6f7a80","subnetAvailabilityZone":{"name":"${region}a"},` +
			`"subnetStatus":"Active"},` +
			`{"subnetIdentifier":"subnet-01a2b3c4d5e6f7a81","subnetAvailabilityZone":{"name":"${region}b"},` +
			`"subnetStatus":"Active"}]},` +
			`"pendingModifiedValues":{},"multiAZ":true,"engineVersion":"16.4","autoMinorVersionUpgrade":true,` +
			`"publiclyAccessible":$value,"storageType":"gp3","storageEncrypted":true,` +
			`"dbiResourceId":"$external","dBInstanceArn":"` + arn + `","deletionProtection":true}`
	)
	return kind{
		apiVersion: "rds.aws.upbound.io/v1beta3", name: "Instance", externalName: "db-$id", declared: "false",
		changed: "true",
		spec:    `{` + settings + `}`,
		status: `{"address":"$name.$region.rds.amazonaws.com","applyImmediately":true,"arn":"` + arn +
			`","autoMinorVersionUpgrade":true,"availabilityZone":"${region}a",` +
			`"backupTarget":"region","backupWindow":"03:10-03:40","caCertIdentifier":"rds-ca-rsa2048-g1",` +
			`"characterSetName":"","copyTagsToSnapshot":false,"customIamInstanceProfile":"",` +
			`"customerOwnedIpEnabled":false,"dbName":"","dedicatedLogVolume":false,"deleteAutomatedBackups":true,` +
			`"domain":"","domainIamRoleName":"",` +
			`"endpoint":"$name.$region.rds.amazonaws.com:5432","engineVersionActual":"16.4",` +
			`"hostedZoneId":"Z2R2ITUGPM61AM","iamDatabaseAuthenticationEnabled":false,"id":"$external",` +
			`"iops":3000,"licenseModel":"postgresql-license","maintenanceWindow":"sun:05:00-sun:05:30",` +
			`"maxAllocatedStorage":0,"monitoringInterval":0,"monitoringRoleArn":"",` +
			`"networkType":"IPV4","optionGroupName":"default:postgres-16","parameterGroupName":"default.postgres16",` +
			`"performanceInsightsEnabled":false,"port":5432,"replicaMode":"",` +
			`"resourceId":"$external","skipFinalSnapshot":false,"status":"available","storageThroughput":125,` +
			`"storageType":"gp3","tagsAll":$tags,"timezone":"",` +
			`"vpcSecurityGroupIds":["sg-0a1b2c3d4e5f60718"],` + settings + `}`,
		create: operation{
			"rds", "CreateDBInstance",
			`{"dBInstanceIdentifier":"$name","dBInstanceClass":"db.r6g.large","engine":"postgres",` +
				`"allocatedStorage":100,"masterUsername":"app",` +
				`"masterUserPassword":"HIDDEN_DUE_TO_SECURITY_REASONS","multiAZ":true,"publiclyAccessible":$value,` +
				`"storageEncrypted":true,"deletionProtection":true}`, instance},
		set: operation{
			"rds", "ModifyDBInstance",
			`{"dBInstanceIdentifier":"$name","applyImmediately":true,"publiclyAccessible":$value}`, instance,
		},
		read: operation{"rds", "DescribeDBInstances", `{"dBInstanceIdentifier":"$name"}`, "null"},
	}
}

func role() kind {
	const (
		trust = `"{\"Version\":\"2012-10-17\",\"Statement\":[{\"Effect\":\"Allow\",` +
			`\"Principal\":{\"Service\":\"pods.eks.amazonaws.com\"},\"Action\":[\"sts:AssumeRole\",` +
			`\"sts:TagSession\"]}]}"`
		settings = `"assumeRolePolicy":` + trust +
			`,"description":"Workloads of $team","maxSessionDuration":$value,"path":"/","tags":$tags`
	)
	return kind{
		apiVersion: "iam.aws.upbound.io/v1beta1", name: "Role", externalName: "$name", declared: "3600",
		changed: "43200",
		spec:    `{` + settings + `}`,
		status: `{"arn":"arn:aws:iam::$account:role/$name","createDate":"$born","forceDetachPolicies":false,` +
			`"id":"$name","permissionsBoundary":"","tagsAll":$tags,` +
			`"uniqueId":"AROA$id",` + settings + `}`,
		create: operation{
			"iam", "CreateRole",
			`{"path":"/","roleName":"$name","assumeRolePolicyDocument":` + trust + `,"maxSessionDuration":$value}`,
			`{"role":{"path":"/","roleName":"$name","roleId":"AROA$id","arn":"arn:aws:iam::$account:role/$name",` +
				`"createDate":"$born"}}`},
		set:  operation{"iam", "UpdateRole", `{"roleName":"$name","maxSessionDuration":$value}`, "{}"},
		read: operation{"iam", "ListAttachedRolePolicies", `{"roleName":"$name"}`, "null"},
	}
}

func function() kind {
	const (
		arn       = "arn:aws:lambda:$region:$account:function:$name"
		variables = `{"variables":{"DATABASE_URL":"postgres://app:$id@db.example.com/app","LOG_LEVEL":"info"}}`
		common    = `"handler":"bootstrap","memorySize":512,"role":"arn:aws:iam::$account:role/$team-functions",` +
			`"runtime":"provided.al2023","timeout":$value`
		settings = `"environment":[` + variables +
			`],"region":"$region","s3Bucket":"$team-releases","s3Key":"$name.zip","tags":$tags,` + common
		response = `{"functionName":"$name","functionArn":"` + arn +
			`","codeSize":5242880,"version":"1","environment":{},"state":"Active","packageType":"Zip",` +
			`"architectures":["arm64"],"ephemeralStorage":{"size":512},"tracingConfig":{"mode":"PassThrough"},` +
			common + `}`
	)
	return kind{
		apiVersion: "lambda.aws.upbound.io/v1beta1", name: "Function", externalName: "$name", declared: "30",
		changed: "900",
		spec:    `{` + settings + `}`,
		status: `{"architectures":["arm64"],"arn":"` + arn +
			`","codeSigningConfigArn":"","description":"","ephemeralStorage":[{"size":512}],"id":"$name",` +
			`"kmsKeyArn":"",` +
			`"loggingConfig":[{"logFormat":"Text","logGroup":"/aws/lambda/$name"}],"packageType":"Zip",` +
			`"publish":false,"reservedConcurrentExecutions":-1,` +
			`"sourceCodeSize":5242880,"tagsAll":$tags,"tracingConfig":[{"mode":"PassThrough"}],` + settings + `}`,
		create: operation{
			"lambda", "CreateFunction20150331",
			`{"functionName":"$name","code":{"s3Bucket":"$team-releases","s3Key":"$name.zip"},"environment":{},` +
				common + `}`, response,
		},
		set: operation{
			"lambda", "UpdateFunctionConfiguration20150331v2", `{"functionName":"$name","timeout":$value}`, response,
		},
		read: operation{"lambda", "GetFunction20150331v2", `{"functionName":"$name"}`, "null"},
	}
}

func securityGroup() kind {
	const settings = `"description":"Services of $team","name":"$name","region":"$region","tags":$tags,` +
		`"vpcId":"vpc-0f1e2d3c4b5a69788"`
	return kind{
		apiVersion: "ec2.aws.upbound.io/v1beta1", name: "SecurityGroup", externalName: "sg-$id",
		changed: `{"cidrBlocks":["0.0.0.0/0"],"description":"","fromPort":22,"protocol":"tcp","self":false,` +
			`"toPort":22}`,
		spec: `{` + settings + `}`,
		status: `{"arn":"arn:aws:ec2:$region:$account:security-group/$external","id":"$external","ingress":[$value],` +
			`"ownerId":"$account","revokeRulesOnDelete":false,"tagsAll":$tags,` + settings + `}`,
		create: operation{
			"ec2", "CreateSecurityGroup",
			`{"groupName":"$name","groupDescription":"Services of $team","vpcId":"vpc-0f1e2d3c4b5a69788"}`,
			`{"_return":true,"groupId":"$external"}`,
		},
		set: operation{"ec2", "AuthorizeSecurityGroupIngress",
			`{"groupId":"$external","ipPermissions":{"items":[{"ipProtocol":"tcp","fromPort":22,"toPort":22,` +
				`"groups":{},"ipRanges":{"items":[{"cidrIp":"0.0.0.0/0"}]},"ipv6Ranges":{},"prefixListIds":{}}]}}`,
			`{"_return":true,"securityGroupRuleSet":{"items":[{"groupOwnerId":"$account","groupId":"$external",` +
				`"securityGroupRuleId":"sgr-$id","isEgress":false,"ipProtocol":"tcp","fromPort":22,"toPort":22,` +
				`"cidrIpv4":"0.0.0.0/0"}]}}`},
		read: operation{
			"ec2", "DescribeSecurityGroups",
			`{"securityGroupSet":{},"securityGroupIdSet":{"items":[{"groupId":"$external"}]},"filterSet":{}}`, "null",
		},
	}
}

func unmanagedWrites() []operation {
	return []operation{
		{"logs", "CreateLogStream", `{"logGroupName":"/builds/$team","logStreamName":"$id"}`, "null"},
		{
			"ec2", "CreateTags",
			`{"resourcesSet":{"items":[{"resourceId":"i-$id"}]},"tagSet":{"items":[{"key":"release",` +
				`"value":"$name"}]}}`, `{"_return":true}`,
		},
		{
			"ssm", "PutParameter",
			`{"name":"/$team/$name","value":"HIDDEN_DUE_TO_SECURITY_REASONS","type":"SecureString","overwrite":true}`,
			`{"version":7,"tier":"Standard"}`,
		},
		{
			"ecs", "UpdateService", `{"cluster":"$team","service":"$name","forceNewDeployment":true}`,
			`{"service":{"serviceArn":"arn:aws:ecs:$region:$account:service/$team/$name","desiredCount":3}}`,
		},
	}
}

// otherReads are what an account does besides the provider's polls.
func otherReads() []operation {
	return []operation{
		{
			"kms", "Decrypt",
			`{"encryptionAlgorithm":"SYMMETRIC_DEFAULT",` +
				`"encryptionContext":{"SecretARN":"arn:aws:secretsmanager:$region:$account:secret:$name",` +
				`"SecretVersionId":"$id"}}`, "null",
		},
		{"sts", "GetCallerIdentity", "null", "null"},
		{
			"ec2", "DescribeInstances",
			`{"instancesSet":{},"filterSet":{"items":[{"name":"tag:team","valueSet":{"items":[{"value":"$team"}]}}]}}`,
			"null",
		},
		{
			"sts", "AssumeRole",
			`{"roleArn":"arn:aws:iam::$account:role/$team-functions","roleSessionName":"$name","durationSeconds":3600}`,
			`{"credentials":{"accessKeyId":"ASIA$id","expiration":"$born"},` +
				`"assumedRoleUser":{"arn":"arn:aws:sts::$account:assumed-role/$team-functions/$name"}}`},
	}
}
