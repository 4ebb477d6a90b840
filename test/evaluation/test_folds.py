from collections import Counter
from pathlib import Path

from girsdf_ros.core.records import Action
from girsdf_ros.lab.dataset.cases import SPLITS, Case, by_trial
from girsdf_ros.lab.evaluation.entries import Entry, Plan
from girsdf_ros.lab.evaluation.experiment import PERCENTS, fits
from girsdf_ros.sources.recordings.labels import Trial

CASES = [
    Case(Path(subject), subject, subject, Trial(n, n + 1, 0, Action(1 + n % 2)), "cup")
    for subject in "abcdef"
    for n in range(10)
]


def test_each_fold_by_trial_has_one_repetition_of_each_subjects_tasks():
    folds = by_trial(CASES)
    assert Counter(case for fold in folds.values() for case in fold) == Counter(CASES)
    assert [len({(c.subject, c.trial.action) for c in fold}) for fold in folds.values()] == [12] * 5
    assert by_trial(CASES[::-1]) == folds


def test_curves_grow_within_the_trials_that_are_not_held_out():
    folds = {split: make(CASES) for split, make in SPLITS.items()}
    plan = Plan([Entry("model.onnx", "lstm")], None, list(folds), curves=True)
    sizes = set()
    for series, name, training, part in fits(CASES, folds, plan):
        assert set(part) <= set(training) == set(CASES).difference(folds[series.split][name])
        sizes.add((series.split, series.amount, len(part)))
    by_share = zip((None, *PERCENTS), (48, 3, 5, 10, 20, 34, 48), strict=True)
    by_people = ((None, 50), (1, 10), (2, 20), (4, 40), (5, 50))
    assert sizes == {("trial", *s) for s in by_share} | {("subject", *s) for s in by_people}
