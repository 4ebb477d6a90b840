import pytest

from test.viewer.rig import viewed_graph


@pytest.fixture(scope="module")
def shared_graph(tmp_path_factory):
    with viewed_graph(tmp_path_factory.mktemp("viewer") / "log") as graph:
        yield graph


@pytest.fixture
def graph(shared_graph):
    shared_graph.reset()
    return shared_graph
