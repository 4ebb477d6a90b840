import contextlib

import pytest

from test.glasses.rig import Listener, Phone


@pytest.fixture
def closing():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture
def serve(closing):
    return lambda *arguments, **options: closing(Phone(*arguments, **options))


@pytest.fixture
def listen(closing):
    return lambda source, **settings: closing(Listener(source, **settings))
