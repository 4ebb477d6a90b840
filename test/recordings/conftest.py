import pytest

from test.recordings import layouts


@pytest.fixture(scope="session")
def clip():
    return layouts.drawn_clip()
