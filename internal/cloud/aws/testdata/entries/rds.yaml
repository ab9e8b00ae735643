- object: rds dBInstance
  name: ledger
  request: {dBInstanceIdentifier: Ledger}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Instance.rds: [{externalName: db-ABC, identifier: ledger}], classic DBInstance.rds: [{}]}
      calls: [{CreateDBInstance: {}}, {DeleteDBInstance: {}}]
    - key: publiclyAccessible
      values: [false, true]
      kinds:
        upjet Instance.rds:
          - {publiclyAccessible: false, backupWindow: "01:00-02:00", maintenanceWindow: "Sun:03:00-Sun:04:00", caCertIdentifier: ca1, parameterGroupName: tuned, port: 5432,
            vpcSecurityGroupIds: [sg-1], customerOwnedIpEnabled: false, iamDatabaseAuthenticationEnabled: true, instanceClass: db.m5.large, multiAz: true,
            performanceInsightsEnabled: true, enabledCloudwatchLogsExports: [audit]}
        upjet ClusterInstance.rds:
          - {publiclyAccessible: false, preferredBackupWindow: "01:00-02:00", preferredMaintenanceWindow: "sun:03:00-sun:04:00", caCertIdentifier: ca1, dbParameterGroupName: tuned, instanceClass: db.m5.large}
        classic DBInstance.rds:
          - &instance {publiclyAccessible: false, preferredBackupWindow: "01:00-02:00", preferredMaintenanceWindow: "sun:03:00-sun:04:00", caCertificateIdentifier: ca1,
            dbParameterGroupName: tuned, vpcSecurityGroupIDs: [sg-1], enableCustomerOwnedIP: false, enableIAMDatabaseAuthentication: true, dbInstanceClass: db.m5.large,
            multiAZ: true, enablePerformanceInsights: true, enableCloudwatchLogsExports: [audit]}
        classic RDSInstance.database: [*instance]
      calls:
        - CreateDBInstance:
            <<: &call {publiclyAccessible: false, preferredBackupWindow: "01:00-02:00", preferredMaintenanceWindow: "sun:03:00-sun:04:00", cACertificateIdentifier: ca1,
              dBParameterGroupName: tuned, vpcSecurityGroupIds: [sg-1], enableCustomerOwnedIp: false, enableIAMDatabaseAuthentication: true, dBInstanceClass: db.m5.large,
              multiAZ: true, enablePerformanceInsights: true}
            enableCloudwatchLogsExports: [audit]
          ModifyDBInstance: {<<: *call, dBPortNumber: 5432, cloudwatchLogsExportConfiguration: {enableLogTypes: [audit], disableLogTypes: [error]}}
        - ModifyDBInstance: {publiclyAccessible: true, applyImmediately: true}
    - key: securityGroups
      values: ['"sg-1"', '["sg-1","sg-2"]']
      kinds: {classic DBInstance.rds status: [{vpcSecurityGroups: [{status: active, vpcSecurityGroupID: sg-1}]}]}
      calls: [{ModifyDBInstance: {vpcSecurityGroupIds: [sg-1]}}, {ModifyDBInstance: {vpcSecurityGroupIds: [sg-2, sg-1]}}]

- object: rds dBCluster
  name: ledger
  request: {dBClusterIdentifier: ledger}
  cases:
    - key: (exists)
      values: [true, ""]
      kinds: {upjet Cluster.rds: [{}], classic DBCluster.rds: [{}]}
      calls: [{CreateDBCluster: {}}, {DeleteDBCluster: {}}]
    - key: deletionProtection
      values: [true, false]
      kinds:
        upjet Cluster.rds:
          - <<: &cluster {deletionProtection: true, preferredBackupWindow: "01:00-02:00", preferredMaintenanceWindow: "sun:03:00-sun:04:00", vpcSecurityGroupIds: [sg-1]}
            dbClusterParameterGroupName: tuned
            iamDatabaseAuthenticationEnabled: true
            enabledCloudwatchLogsExports: [audit]
        classic DBCluster.rds:
          - &whole {<<: *cluster, dbClusterParameterGroupName: tuned, enableIAMDatabaseAuthentication: true, enablePerformanceInsights: true, enableCloudwatchLogsExports: [audit]}
      calls:
        - CreateDBCluster: *whole
          ModifyDBCluster: {<<: *cluster, dBClusterParameterGroupName: tuned, enableIAMDatabaseAuthentication: true, enablePerformanceInsights: true, cloudwatchLogsExportConfiguration: {enableLogTypes: [audit]}}
        - ModifyDBCluster: {deletionProtection: false}
