from enum import IntEnum


class ExitCode(IntEnum):
    FINE = 0
    FINDINGS = 1
    COULD_NOT_RUN = 2


class CannotRun(Exception):
    """The command cannot do its work. The message names the cause, and is all that the user sees."""


class MissingAdapter(CannotRun):
    def __init__(self, engine: str) -> None:
        super().__init__(f"This target is {engine}. Install dbt-{engine} in the same environment as this command.")
        self.engine = engine
