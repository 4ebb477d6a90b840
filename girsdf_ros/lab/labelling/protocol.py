"""A protocol file: which trials to record, and what to tell the wearer."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unicodedata import normalize

from girsdf_ros.core.config.loading import read_yaml
from girsdf_ros.core.errors import UserError, did_you_mean, misspelling_of, warn_once
from girsdf_ros.core.records import Action
from girsdf_ros.intention.labels import GRASPABLE, plain, split_labels

NUMBERS = {"repeats": (3, 1, 100), "none_trials": (6, 0, 1000), "trial_s": (4.0, 1, 60)}
"""The default, least and most of each."""
WORDS = {
    "grasp": "Look at the {object} as if to pick it up.",
    "view": "Just look at the {object}.",
    "none": "Look anywhere but at the objects.",
    "go": "Go",
    "rest": "Rest",
}


@dataclass(frozen=True)
class Task:
    action: Action
    label: str = ""


@dataclass(frozen=True)
class Protocol:
    objects: tuple[str, ...]
    repeats: int
    none_trials: int
    trial_s: float
    voice: str
    words: dict[str, str]

    def shuffled(self, rng: random.Random) -> list[Task]:
        """In rounds that each have every task once, so that a session cut short is balanced."""
        tasks = []
        for number in range(self.repeats):
            turn = [Task(a, label) for label in self.objects for a in (Action.GRASP, Action.VIEW)]
            turn += [Task(Action.NONE)] * len(range(number, self.none_trials, self.repeats))
            tasks += rng.sample(turn, len(turn))
        return tasks

    def instruction(self, task: Task) -> str:
        return self.words[task.action.name.lower()].replace("{object}", task.label)


def read_protocol(path: Path) -> Protocol:
    fields = read_yaml(path, "protocol")
    fields = _section(path, "the file", fields, ["objects", *NUMBERS, "voice", "words"])
    words = WORDS | _section(path, "words", fields.get("words") or {}, list(WORDS))
    words = {name: _text(path, f"words.{name}", text) for name, text in words.items()}
    for name, text in words.items():
        if not text or ("{object}" in text) != ("{object}" in WORDS[name]):
            needs = "with" if "{object}" in WORDS[name] else "without"
            raise UserError(
                f"{path}: words.{name} must be a text {needs} {{object}}, like '{WORDS[name]}'"
            )
    repeats, none_trials, trial_s = (_number(path, name, fields) for name in NUMBERS)
    voice = _text(path, "voice", fields.get("voice", ""))
    return Protocol(_objects(path, fields), int(repeats), int(none_trials), trial_s, voice, words)


def _section(path: Path, name: str, fields: Any, known: list[str]) -> dict[str, Any]:
    if not isinstance(fields, dict):
        raise UserError(f"{path}: {name} must have lines such as '{known[0]}: ...'.")
    section = {key.strip().casefold(): value for key, value in fields.items()}
    for key in section:
        if key not in known:
            raise UserError(
                f"{path}: {name} has no setting {key!r}; use {', '.join(known)}."
                + did_you_mean(key, known)
            )
    if len(section) < len(fields):
        raise UserError(f"{path}: {name} has a setting twice, in two spellings. Keep one.")
    return section


def _text(path: Path, name: str, value: object) -> str:
    if not isinstance(value, str):
        raise UserError(f"{path}: {name} must be text. Put it in quotes.")
    return normalize("NFC", " ".join(value.split()))


def _number(path: Path, name: str, fields: dict[str, Any]) -> float:
    default, least, most = NUMBERS[name]
    text = str(fields.get(name, default))
    try:
        if least <= (number := type(default)(text)) <= most:
            return number
    except ValueError:
        pass
    kind = "a whole number" if isinstance(default, int) else "a number"
    raise UserError(f"{path}: {name} cannot be {text!r}; give {kind} from {least} to {most}.")


def _objects(path: Path, fields: dict[str, Any]) -> tuple[str, ...]:
    listed = fields.get("objects", "")
    if isinstance(listed, str):
        listed = split_labels(listed)
    labels = () if isinstance(listed, dict) else tuple(_text(path, "objects", x) for x in listed)
    if not labels or not all(labels):
        raise UserError(f"{path} must name what is on the table, as in 'objects: [cup, bottle]'.")
    if len({plain(label) for label in labels}) < len(labels):
        raise UserError(f"{path} lists an object twice. Name each apart, such as 'red cup'.")
    # These are the user's to choose, so a `cane` cannot be refused as a slip for `can`.
    for label in labels:
        if plain(label) not in GRASPABLE and (meant := misspelling_of(plain(label), GRASPABLE)):
            warn_once(
                f"{path} names {label!r}, which detr-r50 does not know. Did you mean {meant}?"
            )
    return labels
