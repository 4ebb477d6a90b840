"""Refuses misspelt labels in the table layout and in the list of what may be picked up."""

from girsdf_ros.arm.locator.layout import load_layout
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError, warn_once
from girsdf_ros.core.files.paths import expanded
from girsdf_ros.intention.label_checks import (
    Vocabulary,
    absent_labels,
    check_labels,
    intended_label,
)
from girsdf_ros.intention.labels import COCO, plain, split_labels


def check_arm_labels(settings: Settings, vocabulary: Vocabulary) -> None:
    """Checks only the labels that the user has added or changed."""
    path, usual = settings.locator.layout, load_layout().kinds
    # The layout may be on the locator's machine alone.
    readable = not path or expanded(path).is_file()
    sized = load_layout(path).kinds if readable else usual
    changed = [label for label in sized if sized[label] != usual.get(label)]
    check_labels(f"The table layout {path}", changed, vocabulary)

    graspable, default = (
        set(map(plain, split_labels(given.manipulator.graspable)))
        for given in (settings, load_settings())
    )
    for label in absent_labels(graspable - default, vocabulary):
        meant = intended_label(label, {*sized, *(vocabulary.labels or ())})
        fault = vocabulary.fault("manipulator.graspable", label, meant)
        never_found = not (vocabulary.without_video or vocabulary.others_may_come)
        if readable and label not in (*sized, *COCO) and (meant or never_found):
            raise UserError(f"{fault} A label of your own needs its size in locator.layout.")
        warn_once(fault)
