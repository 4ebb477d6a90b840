"""A protocol file: which trials to record, and what to tell the wearer."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from unicodedata import normalize

from pydantic import BeforeValidator, TypeAdapter

from girsdf_ros.core.config.validation import (
    Section,
    as_user_errors,
    number,
    text,
    with_normal_keys,
)
from girsdf_ros.core.errors import misspelling_of, warn_once
from girsdf_ros.core.files.documents import read_yaml
from girsdf_ros.core.records import Action
from girsdf_ros.intention.labels import GRASPABLE, plain, split_labels


def _tidy(given: str) -> str:
    return normalize("NFC", " ".join(given.split()))


def _in_any_case(content: Any) -> Any:
    return with_normal_keys(content, lambda key: key.strip().casefold())


def _as_list(objects: Any) -> Any:
    listed = split_labels(objects) if isinstance(objects, str) else objects
    if not listed or isinstance(listed, dict):
        raise ValueError("must name what is on the table, as in 'objects: [cup, bottle]'.")
    if len({plain(_tidy(str(label))) for label in listed}) < len(listed):
        raise ValueError("lists an object twice. Give each its own name, such as 'red cup'.")
    return listed


Label = Annotated[str, text("a label, as text", ".", _tidy)]
AboutObject = Annotated[str, text("a text with {object} in it", "{object}", _tidy)]
Sentence = Annotated[str, text("a text without {object}", "^(?!.*{object}).", _tidy)]


@dataclass(frozen=True)
class Words(Section):
    grasp: AboutObject = "Look at the {object} as if to pick it up."
    view: AboutObject = "Just look at the {object}."
    none: Sentence = "Look anywhere but at the objects."
    go: Sentence = "Go"
    rest: Sentence = "Rest"


@dataclass(frozen=True)
class Task:
    action: Action
    label: str = ""


@dataclass(frozen=True)
class Protocol(Section):
    objects: Annotated[tuple[Label, ...], BeforeValidator(_as_list)]
    repeats: Annotated[int, number(1, 100, kind=int)] = 3
    none_trials: Annotated[int, number(0, 1000, kind=int)] = 6
    trial_s: Annotated[float, number(1, 60, "s")] = 4.0
    voice: Annotated[str, text("the name of a voice, such as en", normalise=_tidy)] = ""
    words: Annotated[Words, BeforeValidator(lambda given: _in_any_case(given or {}))] = Words()

    def shuffled(self, rng: random.Random) -> list[Task]:
        """Each round has every task once, so that a session that ends early is balanced."""
        tasks = []
        for index in range(self.repeats):
            turn = [Task(a, label) for label in self.objects for a in (Action.GRASP, Action.VIEW)]
            turn += [Task(Action.NONE)] * len(range(index, self.none_trials, self.repeats))
            tasks += rng.sample(turn, len(turn))
        return tasks

    def instruction(self, task: Task) -> str:
        return getattr(self.words, task.action.name.lower()).replace("{object}", task.label)


def read_protocol(path: Path) -> Protocol:
    content = read_yaml(path, "protocol")
    adapter: TypeAdapter[Protocol] = TypeAdapter(Annotated[Protocol, BeforeValidator(_in_any_case)])
    with as_user_errors(path, "config/protocol.yaml"):
        protocol = adapter.validate_python(content)
    # Only a warning: users choose the labels, and `cane` need not be a misspelling of `can`.
    for label in protocol.objects:
        if plain(label) not in GRASPABLE and (meant := misspelling_of(plain(label), GRASPABLE)):
            warn_once(
                f"{path} names {label!r}, which detr-r50 does not know. Did you mean {meant}?"
            )
    return protocol
