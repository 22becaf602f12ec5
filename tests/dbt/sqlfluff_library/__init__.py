"""SQL of the right shape for each macro that the models call, so that sqlfluff lints them without dbt or a database."""

# Not the example's own name, so that no var is read and the models take their default path.
project_name = "linted"
execute = False

idem = {"window": lambda column, pad_days=0: f"{column} is not null"}

dbt = {
    "date_trunc": lambda part, day: f"date_trunc({day}, {part})",
    "datediff": lambda start, end, part: f"date_diff({end}, {start}, {part})",
}


def example_whole(expression):
    return f"cast({expression} as int64)"


def example_hundredths(expression):
    return f"cast({expression} as numeric)"


def example_clock_time(expression):
    return f"cast({expression} as datetime)"


def example_seeded(relation):
    return relation
