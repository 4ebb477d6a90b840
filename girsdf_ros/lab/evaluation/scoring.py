"""Runs recordings through the pipeline, and keeps what happened in their trials."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np

from girsdf_ros.core.config.settings import Settings
from girsdf_ros.core.errors import UserError
from girsdf_ros.core.processes.parallel import map_in_processes
from girsdf_ros.intention.labels import plain
from girsdf_ros.lab.dataset.cases import Case
from girsdf_ros.lab.dataset.labels import Labels
from girsdf_ros.lab.dataset.trace import NO_TARGET, Trace
from girsdf_ros.lab.evaluation.observation import Notes, Observation
from girsdf_ros.lab.evaluation.outcome import Outcome, Rules
from girsdf_ros.lab.evaluation.side_by_side import run_side_by_side
from girsdf_ros.sources.recordings import Recording
from girsdf_ros.sources.recordings.labels import LabelledScene

Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
Scored = dict[Settings, dict[Case, Outcome]]


@dataclass(frozen=True)
class Scoring:
    recordings: Sequence[Recording]
    cases: Sequence[Case]
    rules: Rules
    scratch: Path
    progress: Progress

    def __call__(self, wanted: Mapping[Settings, Iterable[Case]]) -> Scored:
        """Scores each settings on its cases, in one pass over the recordings."""
        by_path: defaultdict[Path, dict[Settings, set[Case]]] = defaultdict(dict)
        for settings, cases in wanted.items():
            for case in cases:
                by_path[case.path].setdefault(settings, set()).add(case)
        opened = {recording.path.resolve(): recording for recording in self.recordings}
        jobs = [
            _Job(opened[path], list(own), by_path[path], self.rules, self.scratch / f"seen-{n}")
            for n, (path, own) in enumerate(groupby(self.cases, attrgetter("path")))
            if path in by_path
        ]
        scored: Scored = {settings: {} for settings in wanted}
        for part in self.progress(map_in_processes(_score, jobs), "Scoring", len(jobs)):
            for settings, outcomes in part.items():
                scored[settings] |= outcomes
        return scored


@dataclass(frozen=True)
class _Job:
    recording: Recording
    cases: list[Case]
    wanted: dict[Settings, set[Case]]
    rules: Rules
    sightings: Path


def _score(job: _Job) -> Scored:
    recording, variants = job.recording, list(job.wanted)
    # Frames that are made from objects.csv bring their labels along.
    scene = None if recording.object_table else LabelledScene(Labels(recording).objects())
    labels = {case.trial.object_id: plain(case.label) for case in job.cases}
    labels.pop(NO_TARGET, None)
    coming = deque(job.cases)
    running: dict[Case, dict[int, Notes]] = {}
    scored: Scored = {settings: {} for settings in variants}
    last_commits = [0] * len(variants)
    stray_commits: list[list[float]] = [[] for _ in variants]

    def finish(case: Case) -> None:
        for n, notes in running.pop(case).items():
            scored[variants[n]][case] = _outcome(case, job.rules, notes, labels)

    for results in run_side_by_side(recording, variants, job.sightings):
        time = results[0].intention.time
        while coming and coming[0].trial.start <= time:
            case = coming.popleft()
            running[case] = {n: Notes() for n, s in enumerate(variants) if case in job.wanted[s]}
        for case in [case for case in running if case.trial.end <= time]:
            finish(case)
        # Only a higher id is a new commit. One that returns after a lapse is not acted on again.
        committing = {n for n, s in enumerate(results) if s.intention.commit_id > last_commits[n]}
        for n in committing:
            last_commits[n] = results[n].intention.commit_id
            if not running:
                stray_commits[n].append(time)
        if running:
            labelled = scene.at(time) if scene else results[0].frame.objects
            labels |= {item.id: plain(item.label) for item in labelled if item.id not in labels}
            frame = Observation(labelled)
        for case, all_notes in running.items():
            for n, notes in all_notes.items():
                target = frame.note(notes, case, job.rules.from_s, results[n], variants[n])
                if n in committing:
                    notes.commits.append((time, target))
    if coming:
        raise _no_frames(coming[0])
    for case in list(running):
        finish(case)

    starts = np.array([case.trial.start for case in job.cases])
    for outcomes, times in zip(scored.values(), stray_commits, strict=True):
        for row in (starts.searchsorted(times) - 1).clip(0):
            if before := outcomes.get(job.cases[row]):
                count = before.unlabelled_commits + 1
                outcomes[before.case] = replace(before, unlabelled_commits=count)
    return scored


def _outcome(case: Case, rules: Rules, notes: Notes, labels: dict[int, str]) -> Outcome:
    if not notes.intentions:
        raise _no_frames(case)
    columns = {label: np.array(rows).T for label, rows in notes.evidence.items()}
    evidence = {k: (c[0].astype(np.float32), c[1].astype(bool)) for k, c in columns.items()}
    trace, commits = Trace.of(notes.intentions), tuple(notes.commits)
    return Outcome(case, rules, trace, labels, commits, evidence=evidence, picture=notes.picture)


def _no_frames(case: Case) -> UserError:
    return UserError(
        f"{case.path} has no frame in its trial from {case.trial.start:g} to {case.trial.end:g} s. "
        "Give trials.csv in seconds, on the clock of `girsdf run`."
    )
