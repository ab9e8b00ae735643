<!-- The server's whole configuration, in place of the image's. It therefore opens
     no other ports, and keeps no tables of logs. -->
<clickhouse>
  <logger>
    <level>warning</level>
    <console>1</console>
  </logger>

  <listen_host>::</listen_host>
  <listen_host>0.0.0.0</listen_host>
  <listen_try>1</listen_try>
  <http_port>8123</http_port>
  <tcp_port>9000</tcp_port>

  <path>/var/lib/clickhouse/</path>
  <!-- The server makes its default database. -->
  <default_database>driftwindow</default_database>
  <timezone>UTC</timezone>
  <mark_cache_size>268435456</mark_cache_size>
  <!-- A container may not lock memory. -->
  <mlock_executable>false</mlock_executable>

  <users_config>users.xml</users_config>
  <access_control_improvements>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
    <settings_constraints_replace_previous>true</settings_constraints_replace_previous>
  </access_control_improvements>
</clickhouse>
