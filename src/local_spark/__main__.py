"""python -m local_spark FOLDER COMMAND...: runs the command while Spark serves the tables in the folder."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from local_spark import SparkError
from local_spark.server import running_spark


def main(folder: str, *command: str) -> int:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        with running_spark(Path(folder)) as server:
            # Ctrl-C reaches the command too, which then ends in its own time.
            signal.signal(signal.SIGINT, lambda *_: None)
            return subprocess.call(command, env=os.environ | server.environment())
    except SparkError as error:
        print(f"idem: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
