"""A Spark Thrift server with Delta Lake on this machine, for the delta target, its tests and its benchmark."""


class SparkError(Exception):
    """Spark cannot run here. The message says what to do."""
