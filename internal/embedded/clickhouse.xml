<!-- Written at each start. It holds a secret. -->
<clickhouse>
  <listen_host>127.0.0.1</listen_host>
  <http_port>HTTP_PORT</http_port>
  <tcp_port>TCP_PORT</tcp_port>

  <!-- The default user can have no password and can read any local file, so only
       a secret path answers. There is no logger: it would record that path. -->
  <http_handlers>
    <rule>
      <url>regex:^/SECRET/?(\?.*)?$</url>
      <handler><type>dynamic_query_handler</type></handler>
    </rule>
  </http_handlers>

  <merge_tree>
    <!-- An insert is on disk before it is acknowledged, and a merged part before
         the parts that it replaces are removed. -->
    <fsync_after_insert>1</fsync_after_insert>
    <fsync_part_directory>1</fsync_part_directory>
    <min_rows_to_fsync_after_merge>1</min_rows_to_fsync_after_merge>
    <!-- Replaced parts are then no safeguard, and small inserts leave many. -->
    <old_parts_lifetime>10</old_parts_lifetime>
    <cleanup_delay_period>10</cleanup_delay_period>
    <max_cleanup_delay_period>30</max_cleanup_delay_period>
    <!-- A merge that met a full disk leaves a broken part, of any size. The parts
         that it was made from are still there, so it must not keep its table from loading. -->
    <max_suspicious_broken_parts_bytes>1099511627776</max_suspicious_broken_parts_bytes>
  </merge_tree>

  <!-- A server's size. With fewer free slots, large merges and mutations wait. -->
  <background_pool_size>16</background_pool_size>
  <background_common_pool_size>4</background_common_pool_size>
  <background_schedule_pool_size>8</background_schedule_pool_size>

  <!-- Each of these caches would otherwise grow to gigabytes. -->
  <mark_cache_size>67108864</mark_cache_size>
  <index_mark_cache_size>33554432</index_mark_cache_size>
  <primary_index_cache_size>33554432</primary_index_cache_size>
  <merges_mutations_memory_usage_soft_limit>536870912</merges_mutations_memory_usage_soft_limit>
</clickhouse>
