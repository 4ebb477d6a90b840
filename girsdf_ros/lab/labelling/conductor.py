"""Leads a wearer through a protocol's trials while a bag is recorded."""

import random
from collections.abc import Callable
from pathlib import Path

from girsdf_ros.core.errors import UserError
from girsdf_ros.lab.labelling.clocked_bag import LONGEST_GAP_S, ClockedBag
from girsdf_ros.lab.labelling.prompts import PROMPTS, Prompt, write_prompts
from girsdf_ros.lab.labelling.protocol import Task, read_protocol
from girsdf_ros.lab.labelling.terminal import Terminal
from girsdf_ros.sources.recordings.writing import write_subject

POLL_S = 0.05
START_TIMEOUT_S, SAVE_TIMEOUT_S = 10.0, 4.0
Wait = Callable[[float], object]
"""Waits that many seconds while messages are recorded, and raises any error from recording."""


class Conductor:
    """The constructor makes every check that it can, so that errors come before the first trial."""

    def __init__(self, protocol: Path, subject: str, out: Path) -> None:
        self._protocol = read_protocol(protocol)
        self._subject = subject.strip()
        if not self._subject:
            raise UserError("--protocol needs --subject NAME, since training splits by wearer.")
        self._terminal = Terminal(self._protocol.voice)
        self._tasks = self._protocol.shuffled(random.Random())
        self._done: list[Prompt] = []
        self.bag = ClockedBag(out)

    def conduct(self, wait: Wait) -> None:
        if not self.bag.counts:
            return
        write_subject(self.bag.folder, self._subject)
        if not _wait_for(lambda: self.bag.running, START_TIMEOUT_S, wait):
            raise UserError(
                "Trials need both frames and gaze, and one is missing. Start its source."
            )
        self._terminal.tell("Between trials, the wearer should look at a bare part of the table.")
        while (answer := self._ask()) != "q":
            if answer == "r":
                self._done.pop()
                write_prompts(self.bag.folder, self._done)
            elif len(self._done) == len(self._tasks):
                break
            elif prompt := self._trial(self._tasks[len(self._done)], wait):
                self._done.append(prompt)
                write_prompts(self.bag.folder, self._done)
            else:
                self._terminal.tell("  Frames or gaze stopped, so that trial does not count.")

    def summary(self) -> str:
        return f"{self.bag.folder / PROMPTS}: trials {len(self._done)} of {len(self._tasks)}"

    def _ask(self) -> str:
        number, total = len(self._done), len(self._tasks)
        if number < total:
            self._terminal.tell(f"Trial {number + 1} of {total}")
            self._terminal.prompt(self._protocol.instruction(self._tasks[number]))
        else:
            self._terminal.tell("That was the last trial.")
        choices = {"": "start" if number < total else "finish"}
        if number:
            choices["r"] = f"discard trial {number} and redo it"
        return self._terminal.ask(choices | {"q": "stop, keeping the trials so far"})

    def _trial(self, task: Task, wait: Wait) -> Prompt | None:
        self._terminal.prompt(self._protocol.words.go, ring=True)
        start = self.bag.now()
        wait(self._protocol.trial_s)
        end = self.bag.now()
        self._terminal.prompt(self._protocol.words.rest, ring=True)
        # A trial is written only once its data is, so a kill leaves no label without data.
        saved = _wait_for(lambda: self.bag.saved_until() >= end, SAVE_TIMEOUT_S, wait)
        whole = end - start > self._protocol.trial_s - LONGEST_GAP_S
        if saved and whole and self.bag.unbroken(start, end):
            return Prompt(start, end, task.label, task.action)
        return None


def _wait_for(condition: Callable[[], bool], timeout_s: float, wait: Wait) -> bool:
    for _ in range(round(timeout_s / POLL_S)):
        if condition():
            return True
        wait(POLL_S)
    return False
