-- A database with the Replicated engine is also a cluster of its name.
SELECT toUInt64(count()) AS replicas, toUInt64(uniqExact(shard_num)) AS shards
FROM system.clusters
WHERE cluster = currentDatabase()
