"""Ways to score objects from gaze, a file each. The keys are the values of `--model`."""

from collections.abc import Callable

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.intention.scorers.fixation import Fixation
from girsdf_ros.intention.scorers.gaze_head import GazeHead
from girsdf_ros.intention.scorers.gazeemd import GazeEmd
from girsdf_ros.intention.scorers.hitscan import HitScan
from girsdf_ros.intention.scorers.scorer import Scorer

SCORERS: dict[str, Callable[[GazeYoloSettings], Scorer]] = {
    "pretrained": GazeHead,
    "gazeemd": GazeEmd,
    "fixation": Fixation,
    "hitscan": HitScan,
}
