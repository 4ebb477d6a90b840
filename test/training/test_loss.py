"""Eq. 4-5 against cases worked by hand."""

import math

import pytest
import torch

from girsdf_ros.intention.gaze_yolo.network import GO, NG, NV, OBJECTNESS, STRIDES, VO
from girsdf_ros.lab.training.loss import GAINS, loss_terms

LN2 = math.log(2)
BOXES = 3 * (8 * 8 + 4 * 4 + 2 * 2)
SPECK = (1, 1, 3, 3)
"""Too small for any anchor but the nearest, 20 px square. Its cell's neighbours are off the grid,
so one prediction box holds it: at zero logits, the square from -6 to 14."""


def zeros():
    """The logits of a 64 px picture with two classes."""
    return [torch.zeros(1, 64 // stride, 64 // stride, 3, 11) for stride in STRIDES]


def terms(outputs, box=SPECK, viewed=0, grasped=0, known=1):
    objects = torch.tensor([[*box, 0, 1, viewed, grasped, known]], dtype=torch.float32)
    return {name: term.item() / GAINS[name] for name, term in loss_terms(outputs, objects).items()}


def test_an_undecided_network_pays_ln_2_for_each_score():
    assert terms(zeros()) == pytest.approx(
        {
            "coord": 1 - 4 / 400,
            "obj": BOXES * LN2,
            "cls": 2 * LN2,
            "target": 2 * LN2,
            "action": 2 * LN2,
        },
        rel=1e-4,
    )


@pytest.mark.parametrize(
    ("viewed", "grasped", "p_target", "p_action"),
    [(1, 1, 0.8 * 0.7, 0.6 * 0.9), (1, 0, 0.8 * 0.7, 0.4 * 0.1), (0, 0, 0.2 * 0.3, 0.4 * 0.1)],
)
def test_the_intention_terms_are_the_cross_entropies_of_both_scores(
    viewed, grasped, p_target, p_action
):
    outputs = zeros()
    outputs[0][0, 0, 0, 0, [VO, NV, GO, NG]] = torch.tensor([0.8, 0.3, 0.6, 0.1]).logit()
    found = terms(outputs, viewed=viewed, grasped=grasped)
    assert found["target"] == pytest.approx(-math.log(p_target), rel=1e-4)
    assert found["action"] == pytest.approx(-math.log(p_action), rel=1e-4)


def test_a_box_without_an_object_pays_only_for_objectness():
    outputs = zeros()
    outputs[0][0, 5, 5, 0] = math.log(3)
    expected = terms(zeros())
    expected["obj"] += math.log(4) - LN2
    assert terms(outputs) == pytest.approx(expected)


def test_the_right_class_and_objectness_are_rewarded():
    outputs = zeros()
    outputs[0][0, 0, 0, 0, [OBJECTNESS, 9, 10]] = torch.tensor([0.9, 0.25, 0.6]).logit()
    found = terms(outputs)
    assert found["cls"] == pytest.approx(-math.log(0.75 * 0.6), rel=1e-4)
    assert found["obj"] == pytest.approx((BOXES - 1) * LN2 - math.log(0.9), rel=1e-5)


def test_an_unknown_intention_teaches_only_the_boxes():
    assert terms(zeros(), known=0) == terms(zeros()) | {"target": 0, "action": 0}


def test_an_empty_table_has_a_finite_loss():
    found = loss_terms(zeros(), torch.zeros(0, 9))
    assert sum(found.values()).item() == pytest.approx(GAINS["obj"] * BOXES * LN2)
