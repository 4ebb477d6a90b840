import pytest


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Shared by a property's examples, which hypothesis does not allow of `tmp_path`."""
    return tmp_path_factory.mktemp("parsers")
