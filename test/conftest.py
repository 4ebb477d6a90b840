import os
from pathlib import Path

import pytest
from hypothesis import settings

from girsdf_ros.core.processes.threads import use_single_threads

use_single_threads()

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

# Before any test loads ROS: DDS would otherwise multicast to the whole subnet.
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)


@pytest.fixture(scope="session", autouse=True)
def _state_apart_from_the_users(tmp_path_factory):
    """Or the phones that tests make up would be remembered as the user's."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def fresh_state(tmp_path, monkeypatch):
    """No phone has been used yet."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of other people's recordings, which the project does not contain."""
    folder = os.environ.get("GIRSDF_TEST_DATA")
    if not folder:
        pytest.skip("needs the real recordings: set GIRSDF_TEST_DATA")
    return Path(folder).resolve()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test` cannot import test/training without PyTorch, so all of it must run as slow."""
    for item in items:
        if item.path.parent == Path(__file__).with_name("training"):
            item.add_marker("slow")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("GIRSDF_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"GIRSDF_NO_SKIPS is set, but this was skipped: {report.longrepr}"
    return report
