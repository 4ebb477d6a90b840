import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from girsdf_ros.core.records import Action, Intention, SceneObject
from girsdf_ros.intention.objects.detectors.detector import Detections
from girsdf_ros.lab.dataset import roc
from girsdf_ros.lab.dataset.detection import average_precision
from girsdf_ros.lab.dataset.trace import UNLABELLED, Trace, intention_accuracy
from girsdf_ros.lab.evaluation import measures
from girsdf_ros.lab.evaluation.measures import MEASURES
from girsdf_ros.lab.evaluation.outcome import Rules
from girsdf_ros.lab.evaluation.significance import compare, spread
from test.evaluation.made_up import outcome

LETTERS = "-abcABC"
trials = st.lists(st.tuples(st.sampled_from(LETTERS), st.text(LETTERS, min_size=1)), min_size=1)
scored = st.lists(st.tuples(st.integers(-8, 0), st.booleans()), min_size=2)


@given(trials)
def test_frame_measures_agree_with_scikit_learn(trials):
    outcomes = [outcome(truth, answers) for truth, answers in trials]
    true = [truth for truth, answers in trials for _ in answers]
    named = [letter for _, answers in trials for letter in answers]
    assume(len({letter.lower() for letter in true + named}) > 1)
    f1 = metrics.f1_score(true, named, labels=sorted(set(true)), average="macro")
    kappa = metrics.cohen_kappa_score(np.char.lower(true), np.char.lower(named))
    matrix = metrics.confusion_matrix(true, named)
    pairs = [(o.trace, [o.case.trial]) for o in outcomes]

    assert measures.accuracy(outcomes) == pytest.approx(metrics.accuracy_score(true, named))
    assert intention_accuracy(pairs) == measures.accuracy(outcomes)
    assert measures.f1(outcomes) == pytest.approx(f1)
    assert measures.target_kappa(outcomes) == pytest.approx(kappa)
    assert sorted(measures.confusion(outcomes).values()) == sorted(matrix[matrix > 0])


@given(scored)
def test_auc_and_the_threshold_agree_with_scikit_learn(rows):
    scores, is_target = np.array(rows, np.float32)[:, 0], np.array(rows, bool)[:, 1]
    assume(0 < is_target.sum() < len(rows))
    fpr, tpr, _ = metrics.roc_curve(is_target, scores)
    threshold = roc.best_threshold((scores, is_target))
    passes = scores > threshold

    area = roc.area_under_curve((scores, is_target))
    assert area == pytest.approx(metrics.roc_auc_score(is_target, scores))
    assert passes[is_target].mean() - passes[~is_target].mean() == pytest.approx(max(tpr - fpr))


def test_reliability_agrees_with_scikit_learn_and_leaves_out_frames_that_name_nothing():
    p_target = [0.55, 0.58, 0.91, 0.95, 1.0, 0.0]
    outcomes = [outcome("A", "ABAaB-", p_target=p_target)]
    right, mean_p = calibration_curve([1, 0, 1, 1, 0], p_target[:5], n_bins=10)
    expected = np.column_stack([[2, 3], mean_p, right])
    assert measures.reliability(outcomes, at_grasp=False) == pytest.approx(expected)
    error = (abs(1.13 - 1) + abs(2.86 - 2)) / 5
    assert measures.calibration_error(outcomes, at_grasp=False) == pytest.approx(error)
    assert math.isnan(measures.calibration_error(outcomes, at_grasp=True))


@pytest.mark.parametrize(
    ("answers", "success"), [("-baAA", 1), ("AAA", 1), ("A-A", 0), ("AAa", 0), ("aaa", 0)]
)
def test_a_trial_succeeds_if_nothing_goes_wrong_after_the_first_right_frame(answers, success):
    assert measures.success_rate([outcome("A", answers)]) == success


def test_event_f1_counts_segments_and_a_wrong_object_once():
    # Found twice; missed by silence and by another object; one false alarm.
    outcomes = [outcome("a", "--aAbbba"), outcome("-", "--cc--")]
    assert measures.event_f1(outcomes) == 4 / (4 + 2 + 1)


def test_another_object_of_the_same_kind_is_wrong():
    outcomes = [outcome("c", "cddd")]
    assert measures.accuracy(outcomes) == measures.f1(outcomes) == 0.25
    assert measures.confusion(outcomes)["cup: view", "(another of its kind)"] == 3


def test_frames_count_from_a_time_into_each_trial():
    assert measures.accuracy([outcome("a", "--aa-a", Rules(from_s=0.15))]) == 0.75


def test_target_at_grasp_takes_the_last_frame_and_naming_nothing_is_wrong():
    outcomes = [outcome("A", "bba"), outcome("A", "AA-"), outcome("B", "BBA"), outcome("a", "aaa")]
    assert measures.target_at_grasp(outcomes) == 1 / 3


def test_a_target_that_is_never_found_is_the_longest_wait():
    quick, slow, never = outcome("a", "-a--"), outcome("a", "bb-a"), outcome("a", "----")
    assert measures.time_to_target([quick, slow, never]) == pytest.approx(0.3)
    assert math.isnan(measures.time_to_target([quick, never, never]))


def test_a_commit_is_wrong_on_another_object_and_in_any_trial_but_a_grasp():
    outcomes = [
        outcome("A", "A" * 10, commits=((0.2, 1), (0.7, 0))),
        outcome("a", "A" * 10, commits=((0.5, 0),)),
        outcome("-", "A" * 10, commits=((0.5, 0),)),
    ]
    assert measures.wrong_commits_an_hour(outcomes) == pytest.approx(3600)
    assert measures.time_to_commit(outcomes) == 0.7
    assert measures.grasps_committed(outcomes) == 1


def test_with_nothing_to_measure_only_the_counts_of_commits_are_defined():
    outcomes = [outcome("-", "--", Rules(from_s=5))]
    defined = {key for key, measure in MEASURES.items() if not math.isnan(measure.of(outcomes))}
    assert defined == {"wrong_commits", "wrong_commits_an_hour", "unlabelled_commits"}
    assert MEASURES["accuracy"].text(math.nan) == "undefined"


def test_kappa_is_undefined_where_agreement_is_certain():
    assert math.isnan(measures.target_kappa([outcome("a", "aaa")]))


def test_track_ids_become_the_ids_of_the_labelled_boxes_that_they_overlap():
    left, right, far = (0, 0, 10, 10), (20, 0, 30, 10), (50, 50, 60, 60)
    scenes = [
        (0.0, (SceneObject(4, "cup", left), SceneObject(5, "cup", right))),
        (2.0, (SceneObject(5, "cup", left),)),
    ]
    boxes = [(1, 1, 11, 11), right, left, far]
    intentions = [Intention(t, 4, "cup", box, Action.VIEW) for t, box in enumerate(boxes)]
    trace = Trace.of([*intentions, Intention(4.0)], scenes)
    assert trace.object_id.tolist() == [4, 5, 5, UNLABELLED, -1]


def found(*rows):
    boxes = np.array([box for box, *_ in rows], float).reshape(-1, 4)
    return Detections(boxes, np.array([row[1] for row in rows]), [row[2] for row in rows])


def test_average_precision_counts_each_object_once_and_each_class_alike():
    a, b, c = (0, 0, 10, 10), (20, 0, 30, 10), (40, 0, 50, 10)
    truth = [SceneObject(0, "cup", a), SceneObject(1, "cup", b), SceneObject(2, "bowl", c)]
    boxes = found((a, 0.9, "cup"), (a, 0.8, "cup"), ((20, 0, 30, 6), 0.7, "Cup"), (c, 0.6, "tv"))
    assert average_precision([(boxes, truth)], 0.5) == pytest.approx((51 + 50 * 2 / 3) / 101 / 2)
    assert average_precision([(boxes, truth)], 0.75) == pytest.approx(51 / 101 / 2)
    assert average_precision([(found(), truth)], 0.5) == 0
    assert math.isnan(average_precision([(boxes, [])], 0.5))


@given(st.lists(st.booleans(), min_size=1).filter(any))
def test_average_precision_is_the_envelope_of_scikit_learns_curve(hits):
    box, scores = (0, 0, 10, 10), np.linspace(1, 0.1, len(hits))
    pictures = [
        (found((box, score, "cup")), [SceneObject(0, "cup", box)] * hit)
        for hit, score in zip(hits, scores, strict=True)
    ]
    precision, recall, _ = (part[:-1] for part in metrics.precision_recall_curve(hits, scores))
    expected = np.mean([precision[recall >= n / 100].max() for n in range(101)])
    assert average_precision(pictures, 0.5) == pytest.approx(expected)


def test_the_interval_is_students_and_is_undefined_without_spread():
    values = spread(np.array([0.4, 0.5, 0.6, math.nan]), (0, 1))
    assert (values.mean, values.sd, values.high) == pytest.approx((0.5, 0.1, 0.7484), abs=1e-4)
    assert math.isnan(spread(np.zeros(5), (0, 1)).high)
    assert math.isnan(spread(np.array([0.5]), (0, 1)).sd)


NORMAL = stats.norm.ppf(np.linspace(0.1, 0.9, 9))


def test_normal_groups_get_anova_and_then_t_tests():
    groups = np.array([NORMAL, 1.1 * NORMAL + 3, NORMAL, NORMAL * math.nan])
    result = compare(groups)
    assert result.p_overall == pytest.approx(stats.f_oneway(*groups[:3]).pvalue)
    expected = [math.nan, stats.ttest_rel(*groups[:2]).pvalue, 1, math.nan]
    assert result.p_values == pytest.approx(expected, nan_ok=True)


def test_other_groups_get_kruskal_wallis_and_then_wilcoxon():
    groups = np.array([np.exp(4 * NORMAL), NORMAL - 5])
    result = compare(groups)
    assert result.p_overall == pytest.approx(stats.kruskal(*groups).pvalue)
    assert result.p_values[1] == pytest.approx(2 / 2**9)


@pytest.mark.parametrize("groups", [[NORMAL, NORMAL + 0.01], np.ones((2, 9)), [[0, 1], [5, 7]]])
def test_pairs_are_not_tested_without_an_overall_difference(groups):
    assert np.isnan(compare(np.array(groups, float)).p_values).all()
