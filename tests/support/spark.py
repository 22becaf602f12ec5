"""Spark as the tests run it: every table is tiny, so all the time goes into planning, and that is what is tuned."""

JAVA_OPTIONS = [
    "-XX:ReservedCodeCacheSize=400m",
    "-XX:+UseSerialGC",
    "-Xms3g",
    "-Xmn1500m",
    "-XX:+UseTransparentHugePages",
    # Spark notes where each job and each plan node came from.
    "-XX:MaxJavaStackTraceDepth=8",
    # Without its native library, Hadoop starts a chmod for each file that it writes.
    "-Djdk.lang.Process.launchMechanism=VFORK",
]
# Java's optimizing compiler takes minutes of CPU, which only a long run earns back.
QUICK_COMPILER_ONLY = "-XX:TieredStopAtLevel=1"
TUNED_FOR_TINY_TABLES = {
    "spark.master": "local[2]",
    "spark.driver.memory": "3g",
    "spark.default.parallelism": "1",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.exchange.reuse": "false",
    "spark.sql.parquet.enableVectorizedReader": "false",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.ui.explainMode": "simple",
    "spark.sql.maxPlanStringLength": "100",
    "spark.sql.parquet.compression.codec": "none",
    "spark.shuffle.compress": "false",
    "spark.shuffle.spill.compress": "false",
    "spark.broadcast.compress": "false",
    "spark.broadcast.blockSize": "64k",
    "spark.buffer.pageSize": "256k",
    "spark.databricks.delta.merge.materializeSource": "none",
    "spark.databricks.delta.stats.collect": "false",
    "spark.databricks.delta.optimizeMetadataQuery.enabled": "false",
    "spark.databricks.delta.writeChecksumFile.enabled": "false",
    "spark.databricks.delta.properties.defaults.checkpointInterval": "1000",
    "spark.delta.logStore.file.impl": "io.delta.storage.LocalLogStore",
    "spark.hadoop.hadoop.tmp.dir": "hadoop",
    "spark.hadoop.fs.file.impl": "org.apache.hadoop.fs.RawLocalFileSystem",
    "spark.hadoop.hive.server2.logging.operation.enabled": "false",
}


def spark_settings(is_long_run):
    options = JAVA_OPTIONS + [QUICK_COMPILER_ONLY] * (not is_long_run)
    return TUNED_FOR_TINY_TABLES | {"spark.driver.extraJavaOptions": " ".join(options)}


def without_hadoop_defaults(folder):
    """Makes a folder that, on the class path, hides Hadoop's files of defaults. Spark sends their thousand settings
    to every task, each compressed on its own, and Hadoop's code has the same defaults for those that matter here."""
    for name in ("core", "mapred", "yarn"):
        (folder / f"{name}-default.xml").write_text("<configuration/>")
    return folder
