"""Runs the detector once for each frame, for all models and all passes over a recording."""

import pickle
from pathlib import Path

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.records import AlignedGaze, CloseUp, FrameInfo, Pixels
from girsdf_ros.intention.finder import ObjectFinder
from girsdf_ros.intention.scorers.scorer import Sighting


class SharedFinder(ObjectFinder):
    """Writes what it finds to the scratch file `log`, or reads it back if that is there."""

    def __init__(self, settings: GazeYoloSettings, log: Path) -> None:
        super().__init__(settings, realtime=False)
        self._log, self._replays, self._position = log, log.exists(), 0
        self._shared_frame: FrameInfo | None = None
        self._shared: list[Sighting] = []

    def step(
        self, image: Pixels, aligned: AlignedGaze, close_up: CloseUp | None = None
    ) -> list[Sighting]:
        if aligned.info is not self._shared_frame:
            self._shared_frame = aligned.info
            with self._log.open("rb" if self._replays else "ab") as file:
                if self._replays:
                    file.seek(self._position)
                    self._shared, self._position = pickle.load(file), file.tell()
                else:
                    self._shared = super().step(image, aligned, close_up)
                    pickle.dump(self._shared, file)
        return self._shared
