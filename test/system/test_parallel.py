import os
import signal
import time

import pytest

from girsdf_ros.common.parallel import map_in_processes, read_ahead


def test_reading_ahead_keeps_order_is_bounded_and_raises_in_place():
    made = []

    def items():
        for number in range(100):
            made.append(number)
            yield number
        raise EOFError

    ahead = read_ahead(items(), 5)
    assert [next(ahead) for _ in range(10)] == list(range(10))
    assert len(made) <= 15
    assert [next(ahead) for _ in range(90)] == list(range(10, 100))
    with pytest.raises(EOFError):
        next(ahead)


def disguise_the_signal_or_write(path):
    if path.name == "later":
        path.touch()
        return
    try:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(30)
    except SystemExit as error:
        raise ImportError from error


def test_a_worker_told_to_end_takes_no_other_job_whatever_error_that_became(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1})
    jobs = [tmp_path / name for name in ("first", "second", "later")]
    with pytest.raises(RuntimeError, match="terminated abruptly"):
        list(map_in_processes(disguise_the_signal_or_write, jobs))
    assert not (tmp_path / "later").exists()
