import pytest

from local_spark.server import running_spark
from support import ROOT
from support.engines import DEFAULT_ENGINES, ENGINES, BigQuery, Delta, DuckDB, Lake
from support.pipeline import Pipeline
from support.project import Project
from support.sampling import turn_of_the_code
from support.spark import spark_settings, without_hadoop_defaults

pytest_plugins = ["pytester", "support.skipping"]


def pytest_addoption(parser):
    parser.addoption("--engine", action="append", choices=ENGINES, help="test only this engine; repeatable")
    parser.addoption("--real-bigquery", action="store_true", help="use the project in IDEM_BIGQUERY_*, at a cost")
    parser.addoption("--histories", type=int, help="how many random histories to play on each engine")
    parser.addoption("--seed", type=int, default=0, help="of the random histories")
    parser.addoption("--turn", type=int, help="which sample of the scenarios to play; by default the code decides")


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.option.turn = config.workerinput["turn"]
    elif config.option.turn is None:
        config.option.turn = turn_of_the_code()


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    """Workers are told the turn, since a file that is saved while they start would give them different ones."""
    node.workerinput["turn"] = node.config.option.turn


def pytest_report_header(config):
    return f"sample of the scenarios: --turn {config.option.turn}"


def pytest_ignore_collect(collection_path, config):
    if collection_path == ROOT / "tests/delta" and "delta" not in (config.getoption("engine") or ()):
        return True


def pytest_generate_tests(metafunc):
    if "engine_name" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("engines")
        chosen = metafunc.config.getoption("engine") or DEFAULT_ENGINES
        options = marker.kwargs if marker else {}
        left_out = () if metafunc.config.getoption("engine") else options.get("on_request", ())
        names = [name for name in (marker.args if marker else ENGINES) if name in chosen and name not in left_out]
        marks = {name: [pytest.mark.slow] * (name in options.get("slow", ())) for name in names}
        metafunc.parametrize("engine_name", [pytest.param(name, marks=marks[name]) for name in names])


def pytest_collection_modifyitems(config, items):
    """A test that applies to none of the chosen engines is left out, where pytest would skip it."""
    idle = [item for item in items if any("empty parameter set" in str(mark) for mark in item.iter_markers("skip"))]
    config.hook.pytest_deselected(items=idle)
    items[:] = [item for item in items if item not in idle]


@pytest.fixture(scope="session")
def emulator(tmp_path_factory):
    """The address of a BigQuery emulator on loopback."""
    from support.emulator import running_emulator

    with running_emulator(tmp_path_factory.mktemp("emulator")) as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory):
    """One Spark Thrift server on loopback, with Delta."""
    settings = spark_settings(is_long_run=len(request.session.items) > 200)
    class_path = [without_hadoop_defaults(tmp_path_factory.mktemp("hadoop"))]
    with running_spark(tmp_path_factory.mktemp("spark"), settings, class_path) as server:
        yield server


@pytest.fixture(scope="session")
def new_engine(request, tmp_path_factory):
    """Makes an empty database on the engine of that name."""
    engines = []

    def create(name):
        if name == "bigquery":
            real = request.config.getoption("real_bigquery")
            engines.append(BigQuery(None if real else request.getfixturevalue("emulator")))
        elif name == "delta":
            engines.append(Delta(request.getfixturevalue("spark")))
        else:
            engines.append({"duckdb": DuckDB, "lake": Lake}[name](tmp_path_factory.mktemp(name)))
        return engines[-1]

    yield create
    for engine in engines:
        engine.close()


@pytest.fixture
def engine(engine_name, new_engine):
    return new_engine(engine_name)


@pytest.fixture
def project(engine, tmp_path):
    return Project(tmp_path / "project", engine)


@pytest.fixture
def pipeline(engine, tmp_path):
    return Pipeline(engine, tmp_path)
