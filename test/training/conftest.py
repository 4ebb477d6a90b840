import pytest

from test.graph import girsdf


@pytest.fixture(scope="session")
def simulated(tmp_path_factory):
    """Two wearers whom the bundled model has not seen. Tests that change a recording copy it."""
    folder = tmp_path_factory.mktemp("simulated")
    done = girsdf("simulate", "--out", folder, "--subjects", 2, "--trials", 4, "--seed", 3)
    assert done.returncode == 0, done.stderr
    return folder
