"""Delta's jars, which its Python package does not hold."""

import hashlib
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from local_spark import SparkError

PINS = Path(__file__).parents[2] / "requirements" / "delta.jars"
SPARK_HOME = Path(sysconfig.get_path("purelib")) / "pyspark"
JAR_FOLDER = Path(sys.prefix) / "jars"


def delta_jars() -> list[Path]:
    """The pinned jars, fetched on first use and checked on every use."""
    pins = (line.split() for line in PINS.read_text().splitlines() if not line.startswith("#"))
    return [checked_jar(coordinates, checksum) for coordinates, checksum in pins]


def checked_jar(coordinates: str, checksum: str) -> Path:
    _, artifact, version = coordinates.split(":")
    jar = JAR_FOLDER / f"{artifact}-{version}.jar"
    if not jar.exists():
        fetch(coordinates, jar)
    found = hashlib.sha256(jar.read_bytes()).hexdigest()
    if found != checksum:
        jar.unlink()
        raise SparkError(
            f"{coordinates} has the SHA-256 {found}, but {PINS.name} expects {checksum}. "
            "Remove it from your Maven cache, check your mirror, and try again."
        )
    return jar


def fetch(coordinates: str, jar: Path) -> None:
    """Through Maven, which knows the user's mirrors and credentials."""
    if not shutil.which("mvn"):
        raise SparkError(
            f"Fetching {coordinates} needs Maven. Install it (apt install maven, or brew install maven), "
            f"or put {jar.name} in {jar.parent} yourself."
        )
    print(f"Fetching {coordinates} into {jar.parent} (once) ...", file=sys.stderr)
    jar.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jar.parent) as folder:
        command = ["mvn", "-B", "-q", "dependency:copy", f"-Dartifact={coordinates}", f"-DoutputDirectory={folder}"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        fetched = Path(folder, jar.name)
        if not fetched.exists():
            raise SparkError(f"{coordinates} could not be fetched:\n{done.stdout}{done.stderr}")
        fetched.replace(jar)
