"""prompts.csv: what the wearer was asked to do and when, and how that becomes trials.csv."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter, itemgetter
from pathlib import Path

from girsdf_ros.core.errors import did_you_mean
from girsdf_ros.core.files.intention_table import as_text
from girsdf_ros.core.files.tables import Kind, read_chunks, refuse_rows
from girsdf_ros.core.records import Action
from girsdf_ros.intention.labels import plain
from girsdf_ros.sources.recordings.labels import TimedObjects, Trial, read_actions
from girsdf_ros.sources.recordings.writing import write_table

PROMPTS = "prompts.csv"
COLUMNS = {"start": Kind.NUMBER, "end": Kind.NUMBER, "label": Kind.TEXT, "action": Kind.TEXT}


@dataclass(frozen=True)
class Prompt:
    start: float
    end: float
    label: str
    action: Action

    def __str__(self) -> str:
        return f"{self.action.name.lower()} {self.label!r} at {self.start:.3f}-{self.end:.3f} s"


def write_prompts(folder: Path, prompts: Iterable[Prompt]) -> None:
    rows = (
        (f"{p.start:.3f}", f"{p.end:.3f}", as_text(p.label), p.action.name.lower()) for p in prompts
    )
    write_table(folder / PROMPTS, list(COLUMNS), rows)


def read_prompts(folder: Path) -> list[Prompt]:
    path, prompts = folder / PROMPTS, []
    for rows in read_chunks(path, COLUMNS) if path.exists() else ():
        refuse, actions = partial(refuse_rows, path, rows), read_actions(path, rows)
        refuse((actions == "NONE") != (rows["label"] == ""), "give a label unless action is none")
        prompts += [
            Prompt(float(row["start"]), float(row["end"]), row["label"], Action[action])
            for row, action in zip(rows, actions, strict=True)
        ]
    return sorted(prompts, key=attrgetter("start"))


def join(
    prompts: Sequence[Prompt], trials: Sequence[Trial], scenes: Sequence[TimedObjects]
) -> tuple[list[Trial], list[str]]:
    """Returns new trials for the prompts that have none, and a message for each mismatch.

    Gaze is never used, even to choose between two cups: labels taken from gaze cannot train or
    test a model of gaze.
    """
    labels = {item.id: item.label for _, objects in scenes for item in objects}
    problems = [
        f"trials.csv has object {trial.object_id} at {trial.start:.3f} s, and objects.csv has no "
        "such id. Correct or delete that row."
        for trial in trials
        if trial.action != Action.NONE and trial.object_id not in labels
    ]
    added: list[Trial] = []
    for prompt in prompts:
        if covering := [trial for trial in trials if _overlap(trial, prompt)]:
            problems += [
                f"{prompt}: trials.csv has object {trial.object_id}, which is labelled "
                f"{labels[trial.object_id]!r}. Delete that row, or correct {PROMPTS}."
                for trial in covering
                if plain(labels.get(trial.object_id, prompt.label)) != plain(prompt.label)
            ]
        elif any(_overlap(trial, prompt) for trial in added[-1:]):
            problems.append(f"{prompt}: it overlaps the prompt before. Correct {PROMPTS}.")
        elif prompt.action == Action.NONE:
            added.append(Trial(prompt.start, prompt.end, -1, prompt.action))
        else:
            in_view = _mostly_in_view(scenes, prompt)
            fitting = [key for key in in_view if plain(labels[key]) == plain(prompt.label)]
            if len(fitting) == 1:
                added.append(Trial(prompt.start, prompt.end, fitting[0], prompt.action))
            else:
                named = ", ".join(f"{labels[key]} #{key}" for key in fitting or in_view)
                hint = did_you_mean(prompt.label, (plain(labels[key]) for key in in_view))
                problems.append(
                    f"{prompt}: it could be any of {named}. Add its row to trials.csv."
                    if fitting
                    else f"{prompt}: no such box, among {named or 'none'}. Draw it, by --export "
                    f"and --import, or correct {PROMPTS}.{hint}"
                )
    return added, problems


def _overlap(trial: Trial, prompt: Prompt) -> bool:
    return trial.start < prompt.end and prompt.start < trial.end


def _mostly_in_view(scenes: Sequence[TimedObjects], prompt: Prompt) -> list[int]:
    first = max(0, bisect_right(scenes, prompt.start, key=itemgetter(0)) - 1)
    during = scenes[first : bisect_left(scenes, prompt.end, key=itemgetter(0))]
    seen = Counter(item.id for _, objects in during for item in objects)
    return sorted(key for key, times in seen.items() if 2 * times >= len(during))
