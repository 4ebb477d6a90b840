"""Turns a good file into the bad ones that cut copies, slips of the hand and other tools make."""

import copy
import json
import random
import warnings
from contextlib import contextmanager

from hypothesis import strategies as st

from girsdf_ros.core.errors import UserError

SNIPPETS = [
    *(bytes([byte]) for byte in b"\0\xff\n\r,;\t\"'-.:#[]{}&*! 09e"),
    *(b"nan", b"inf", b"1e308", b"-1", b"9" * 30, b"\xef\xbb\xbf", b"\xff" * 8, b"\0" * 8),
    *(b'"\\ud800"', b'"\\0"', b'"\\UFFFFFFFF"', b"~nobody-at-all", b"? [a]", b"<<: *a"),
]
ODD_VALUES = st.sampled_from(
    [
        *(None, True, 0, -1, 0.5, 1e-320, 1e308, 2**63, 10**400, float("nan"), float("inf")),
        *("", " ", "x", "\0", "\ud800", "=1", [], [[]], [0], [None] * 4, {}, {"id": 1}),
    ]
)


@st.composite
def damaged(draw, content):
    """Bytes with a few stretches replaced."""
    for _ in range(draw(st.integers(1, 3))):
        # Hypothesis's own numbers favour the ends, where most files have least to break.
        at = random.Random(draw(st.integers())).randint(0, len(content))
        new = draw(st.sampled_from([b"", *SNIPPETS]) | st.binary(max_size=4))
        removed = draw(st.sampled_from([0, len(new), len(new), 20, len(content)]))
        content = content[:at] + new + content[at + removed :]
    return content


@st.composite
def altered(draw, fields):
    """A JSON or YAML document with one value made odd, or left out."""
    fields = copy.deepcopy(fields)
    parent, key = draw(st.sampled_from(list(_places(fields))))
    if draw(st.integers(0, 9)) == 9:
        del parent[key]
    else:
        parent[key] = draw(ODD_VALUES)
    return json.dumps(fields).encode()


def _places(parent):
    for key in parent if isinstance(parent, dict) else range(len(parent)):
        yield parent, key
        if isinstance(parent[key], dict | list):
            yield from _places(parent[key])


def spoilt(fields):
    return altered(fields) | damaged(json.dumps(fields).encode())


@contextmanager
def result_or_refusal():
    """Fails on any error but a `UserError`, and on a numerical warning."""
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        try:
            yield
        except UserError as refusal:
            assert str(refusal)  # noqa: PT017
