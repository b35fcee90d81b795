import os
from pathlib import Path

import pytest

SLOW_FILES = {
    "commands/test_costs.py",
    "commands/test_export.py",
    "commands/test_verify.py",
    "data/test_binary_formats.py",
    "engine/test_cache.py",
    "engine/test_mishaps.py",
    "engine/test_same_answers.py",
    "estimators/test_conventions.py",
    "plan/test_splits.py",
    "registry/test_battery.py",
    "registry/test_other_tasks.py",
    "runs/test_models.py",
    "runs/test_predict_options.py",
    "test_combinations.py",
    "test_examples.py",
}
"""They make many whole runs or start many processes. `make test` leaves them to `make test-slow`."""


def pytest_addoption(parser):
    parser.addoption(
        "--fresh-workers", action="store_true", help="start workers afresh, as on macOS and Windows"
    )


@pytest.fixture(scope="session", autouse=True)
def start_method(request):
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("--fresh-workers"):
            patch.setenv("MLEXP_FRESH_WORKERS", "1")  # for the programs that tests start
            patch.setattr("mlexp.engine.workers.FORKS", False)
            # Otherwise the tests' small fits would not be worth a worker.
            patch.setattr("mlexp.engine.workers.SECONDS_TO_START_AFRESH", 0.05)
        yield


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.relative_to(Path(__file__).parent).as_posix() in SLOW_FILES:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def reference_data():
    """The folder of real data sets, which is not part of the project."""
    folder = os.environ.get("MLEXP_REFERENCE_DATA")
    if not folder:
        pytest.skip("MLEXP_REFERENCE_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="module")
def undrawn():
    """Runs without figures, which take most of a small run's time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("mlexp.runs.publish.is_drawn", lambda table: False)
        yield
