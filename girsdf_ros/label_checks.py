"""Refuses misspelt labels in the settings and the table layout, before anything runs.

A lab's own detector may call things anything, so a label is judged by what this run can find.
A lab's lists may also serve several detectors, so one that is only unused is no mistake.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from girsdf_ros.common.configuration import load_settings
from girsdf_ros.common.errors import UserError, did_you_mean, misspelling_of, warn_once
from girsdf_ros.common.paths import expanded
from girsdf_ros.common.settings import GazeYoloSettings, Settings
from girsdf_ros.eye_tracker.recordings import Recording
from girsdf_ros.gaze_yolo.labels import COCO, NOT_GRASPABLE, plain, split_labels
from girsdf_ros.gaze_yolo.scorers import SCORERS
from girsdf_ros.gaze_yolo.scorers.gazeemd import ANY_LABEL, read_thresholds, threshold_key
from girsdf_ros.locator.layout import load_layout
from girsdf_ros.model_card import BUNDLED, open_gaze_yolo


@dataclass(frozen=True)
class Vocabulary:
    """The labels that a run can find. They are read only if there is a label to judge."""

    settings: GazeYoloSettings
    recordings: Sequence[Recording] = ()
    """Empty for a live source."""
    others_may_come: bool = False
    """Someone else's node may publish objects, with labels that nothing here lists."""

    @cached_property
    def without_video(self) -> list[Recording]:
        return [recording for recording in self.recordings if recording.lacks_video]

    @property
    def uses_network(self) -> bool:
        return not self.recordings or len(self.without_video) < len(self.recordings)

    @cached_property
    def labels(self) -> set[str] | None:
        """None if the network's file is on another machine, which then does the judging."""
        classes = _classes(self.settings) if self.uses_network else ()
        if classes is None:
            return None
        listed = (recording.object_labels() for recording in self.without_video)
        return set(map(plain, set(classes).union(*listed)))

    def fault(self, setting: str, label: str, meant: str = "") -> str:
        network = self.settings.detector if self.settings.model in SCORERS else self.settings.model
        which = f"{network} does not know" if self.uses_network else "is in no recording here"
        hint = did_you_mean(meant or label, [meant] if meant else self.labels or ())
        return f"{setting} names {label!r}, which {which}.{hint or ' Check its spelling.'}"


def check_scoring_labels(vocabulary: Vocabulary) -> None:
    """Those in gaze_yolo's settings."""
    settings = vocabulary.settings
    # A network checks the targets against its own classes, as it loads.
    if settings.targets and not vocabulary.uses_network:
        listed = list(map(plain, split_labels(settings.targets)))
        absent = _absent(listed, vocabulary)
        for label in absent:
            fault = vocabulary.fault("gaze_yolo.targets", label)
            if len(absent) == len(listed) and label not in COCO:
                raise UserError(fault)
            warn_once(fault)
    # Every profile has thresholds, and only this model reads them.
    if settings.model == "gazeemd":
        fitted = read_thresholds(settings.emd_thresholds).keys() - {ANY_LABEL}
        if fitted and vocabulary.labels:
            fitted -= set(map(threshold_key, vocabulary.labels))
        _check("gaze_yolo.emd_thresholds", fitted, vocabulary)


def check_arm_labels(settings: Settings, vocabulary: Vocabulary) -> None:
    """Those that the user has added to the layout's sizes and to what may be picked up."""
    path, usual = settings.locator.layout, load_layout().kinds
    # The layout may be on the locator's machine alone.
    at_hand = not path or expanded(path).is_file()
    sized = load_layout(path).kinds if at_hand else usual
    changed = [label for label in sized if sized[label] != usual.get(label)]
    _check(f"The table layout {path}", changed, vocabulary)

    graspable, default = (
        set(map(plain, split_labels(given.manipulator.graspable)))
        for given in (settings, load_settings())
    )
    for label in _absent(graspable - default, vocabulary):
        meant = _meant(label, {*sized, *(vocabulary.labels or ())})
        fault = vocabulary.fault("manipulator.graspable", label, meant)
        never_found = not (vocabulary.without_video or vocabulary.others_may_come)
        if at_hand and label not in (*sized, *COCO) and (meant or never_found):
            raise UserError(f"{fault} A label of your own needs its size in locator.layout.")
        warn_once(fault)


def _check(setting: str, labels: Collection[str], vocabulary: Vocabulary) -> None:
    for label in _absent(labels, vocabulary):
        # Whoever lists both `pear` and `pears` means both.
        unlisted = (vocabulary.labels or set()).difference(labels)
        meant = "" if label in COCO else _meant(label, unlisted)
        if meant and not vocabulary.others_may_come:
            raise UserError(vocabulary.fault(setting, label, meant))
        warn_once(vocabulary.fault(setting, label, meant))


def _absent(labels: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    return [
        label
        for label in sorted(labels)
        if vocabulary.labels is not None and label not in vocabulary.labels
    ]


def _meant(label: str, labels: Collection[str]) -> str:
    """A lab's `block` is no slip for COCO's `clock`, which nobody would pick up."""
    return misspelling_of(label, sorted(set(labels) - NOT_GRASPABLE - {label}))


def _classes(settings: GazeYoloSettings) -> Sequence[str] | None:
    if settings.model not in SCORERS:
        at_hand = settings.model == BUNDLED or expanded(settings.model).is_file()
        return open_gaze_yolo(settings.model, "cpu")[1].classes if at_hand else None
    # Imported here, since it loads ONNX Runtime.
    from girsdf_ros.gaze_yolo.detectors import NAMED_DETECTORS, open_detector

    if settings.detector in NAMED_DETECTORS:
        return NAMED_DETECTORS[settings.detector].labels
    at_hand = expanded(settings.detector).is_file()
    return open_detector(settings.detector, "cpu").labels if at_hand else None
