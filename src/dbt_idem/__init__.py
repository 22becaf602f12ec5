"""The idem command, and the analyser that idem's materializations ask while dbt runs."""


def __getattr__(name: str) -> object:
    """dbt looks for `plugins` here. The command starts faster for not importing dbt until then."""
    if name != "plugins":
        raise AttributeError(name)
    try:
        from dbt_idem.plugin import Analyser
    except ImportError:
        return []
    return [Analyser]
