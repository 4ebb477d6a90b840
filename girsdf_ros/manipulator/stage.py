"""Picks out the one message of each commit that calls for action."""

from girsdf_ros.common.records import Intention


class Manipulator:
    def __init__(self) -> None:
        self._last_commit_id = 0

    def step(self, intention: Intention) -> bool:
        """Whether `intention` is a commit that has not been seen before."""
        is_new = intention.committed and intention.commit_id != self._last_commit_id
        if is_new:
            self._last_commit_id = intention.commit_id
        return is_new
