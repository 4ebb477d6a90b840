import os
import signal
import sys
import time
from pathlib import Path

import pytest

from girsdf_ros.core.processes.interruption import TERMINAL_SIGNALS
from girsdf_ros.core.processes.parallel import map_in_processes, read_ahead
from test.graph import processes_of, running, wait_until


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


def work_until_ended(path):
    try:
        path.touch()
        time.sleep(90)
    finally:
        path.unlink()


COMMAND = """
import os, pathlib, sys
from girsdf_ros.core.processes.interruption import interruptible
from girsdf_ros.core.processes.parallel import map_in_processes
from test.system.test_parallel import work_until_ended
os.sched_getaffinity = lambda _: {0, 1}
try:
    with interruptible():
        list(map_in_processes(work_until_ended, [*map(pathlib.Path, sys.argv[1:])]))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("number", TERMINAL_SIGNALS)
def test_a_signal_to_the_whole_job_lets_every_worker_clean_up(tmp_path, monkeypatch, number):
    monkeypatch.chdir(Path(__file__).parents[2])
    drafts, log = [tmp_path / "first", tmp_path / "second"], tmp_path / "log"
    with running([sys.executable, "-c", COMMAND, *drafts], 0, log) as process:
        wait_until(lambda: all(draft.exists() for draft in drafts))
        os.killpg(process.pid, number)
        assert process.wait(30) == 0
        wait_until(lambda: not processes_of(process.pid), 30)
    assert not any(draft.exists() for draft in drafts)
    assert log.read_text() == ""
