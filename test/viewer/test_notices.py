import pytest

from girsdf_ros.core.notices import Notices


class Watched(Notices):
    def __init__(self):
        self.said, self.time = [], 1000.0
        super().__init__(lambda message, ok: self.said.append(message))


@pytest.fixture
def notices(monkeypatch):
    watched = Watched()
    monkeypatch.setattr("girsdf_ros.core.notices.monotonic", lambda: watched.time)
    return watched


def test_other_numbers_are_no_news_but_other_words_are(notices):
    for message in ("3 s late", "4 s late", "corrupt", "5 s late"):
        notices.problem("video", message)
    assert notices.said == ["3 s late", "corrupt"]
    assert notices.standing() == ["5 s late"]


def test_a_problem_that_ends_within_its_patience_is_never_said(notices):
    for _ in range(5):
        notices.problem("skew", "skewed", patience_s=1)
        notices.time += 0.6
        notices.problem("skew", "skewed", patience_s=1)
        assert not notices.standing()
        notices.well("skew")
    assert not notices.said


def test_an_unannounced_end_makes_a_return_news_only_after_a_quiet_time(notices):
    for away_s in (10, 10, 40, 0):
        notices.problem("gaze", "none")
        notices.well("gaze")
        assert not notices.standing()
        notices.time += away_s
    assert notices.said == ["none", "none"]
