"""Refuses misspelt labels in the settings, before anything runs.

A lab's own detector may call things anything, so a label is judged by what this run can find.
A lab's lists may also serve several detectors, so a label that is merely unused is not an error.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from girsdf_ros.core.config.settings import GazeYoloSettings
from girsdf_ros.core.errors import UserError, did_you_mean, misspelling_of, warn_once
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.intention.labels import COCO, NOT_GRASPABLE, UNNAMED, plain, split_labels
from girsdf_ros.intention.model_card import BUNDLED, open_gaze_yolo
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.intention.scorers.gazeemd import ANY_LABEL, read_thresholds, threshold_key
from girsdf_ros.sources.recordings import Recording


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
        """None if the network's file is on another machine. That machine then checks them."""
        classes = _classes(self.settings) if self.uses_network else ()
        if classes is None:
            return None
        if (
            self.uses_network
            and self.settings.model in SCORERS
            and self.settings.segmenter == "sam"
        ):
            classes = (*classes, UNNAMED)
        listed = (recording.object_labels() for recording in self.without_video)
        return set(map(plain, set(classes).union(*listed)))

    def fault(self, setting: str, label: str, meant: str = "") -> str:
        network = self.settings.detector if self.settings.model in SCORERS else self.settings.model
        which = f"{network} does not know" if self.uses_network else "is in no recording here"
        hint = did_you_mean(meant or label, [meant] if meant else self.labels or ())
        return f"{setting} names {label!r}, which {which}.{hint or ' Check its spelling.'}"


def check_scoring_labels(vocabulary: Vocabulary) -> None:
    """Checks the labels in gaze_yolo's settings."""
    settings = vocabulary.settings
    # A network checks the targets against its own classes, as it loads.
    if settings.targets and not vocabulary.uses_network:
        listed = list(map(plain, split_labels(settings.targets)))
        absent = absent_labels(listed, vocabulary)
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
        check_labels("gaze_yolo.emd_thresholds", fitted, vocabulary)


def check_labels(setting: str, labels: Collection[str], vocabulary: Vocabulary) -> None:
    for label in absent_labels(labels, vocabulary):
        # Whoever lists both `pear` and `pears` means both.
        unlisted = (vocabulary.labels or set()).difference(labels)
        meant = "" if label in COCO else intended_label(label, unlisted)
        if meant and not vocabulary.others_may_come:
            raise UserError(vocabulary.fault(setting, label, meant))
        warn_once(vocabulary.fault(setting, label, meant))


def absent_labels(labels: Iterable[str], vocabulary: Vocabulary) -> list[str]:
    return [
        label
        for label in sorted(labels)
        if vocabulary.labels is not None and label not in vocabulary.labels
    ]


def intended_label(label: str, labels: Collection[str]) -> str:
    """The label that this may be a typo for. Things that nobody picks up are not suggested, so a
    lab's `block` is not taken for COCO's `clock`."""
    return misspelling_of(label, sorted(set(labels) - NOT_GRASPABLE - {label}))


def _classes(settings: GazeYoloSettings) -> Sequence[str] | None:
    if settings.model not in SCORERS:
        at_hand = settings.model == BUNDLED or expanded(settings.model).is_file()
        return open_gaze_yolo(settings.model, "cpu")[1].classes if at_hand else None
    # Imported here, since it loads ONNX Runtime.
    from girsdf_ros.intention.objects.detectors import NAMED_DETECTORS, open_detector

    if settings.detector in NAMED_DETECTORS:
        return NAMED_DETECTORS[settings.detector].labels
    at_hand = expanded(settings.detector).is_file()
    return open_detector(settings.detector, "cpu").labels if at_hand else None
