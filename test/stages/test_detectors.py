import cv2
import numpy as np
import onnx
import onnxruntime as ort
import pandas as pd
import pytest
from onnx import TensorProto, helper, numpy_helper

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.geometry import fit_size, from_centres, iou
from girsdf_ros.intention.labels import COCO, COCO_IDS, GRASPABLE
from girsdf_ros.intention.objects.detectors import open_detector
from girsdf_ros.intention.objects.detectors.detr import DETR
from girsdf_ros.sources.recordings import open_recording
from girsdf_ros.sources.scaler import Scaler
from test.scenes import intentions_of

CELLS = 8 * 8 + 4 * 4 + 2 * 2
CUP = COCO.index("cup")
RED = np.full((96, 128, 3), (0, 0, 255), np.uint8)


def write_model(path, output, score_at, red_channel, white, names=None):
    """A 64 px network with a constant output, but for one score: how red it finds the top left
    pixel, given the channel order and scale that its family is trained on."""
    mask = np.zeros_like(output)
    mask[score_at] = 0.9 / white
    constants = {
        "base": output[None].astype(np.float32),
        "mask": mask[None].astype(np.float32),
        "flat": np.array([-1]),
        "pixel": np.array(red_channel * 64 * 64),
    }
    nodes = [
        helper.make_node("Reshape", ["images", "flat"], ["values"]),
        helper.make_node("Gather", ["values", "pixel"], ["red"]),
        helper.make_node("Mul", ["red", "mask"], ["score"]),
        helper.make_node("Add", ["base", "score"], ["output"]),
    ]
    graph = helper.make_graph(
        nodes,
        "yolo",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 64, 64])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    if names:
        helper.set_model_props(model, {"names": str(dict(enumerate(names)))})
    onnx.save(model, path)
    return str(path)


def ultralytics(path, names=("plate", "cup")):
    output = np.zeros((6, CELLS))
    output[:4, 5] = 24, 20, 16, 8
    return write_model(path, output, (5, 5), 0, 1, names)


def ultralytics_v5(path):
    output = np.zeros((3 * CELLS, 7))
    output[5] = 24, 20, 16, 8, 1, 0, 0
    return write_model(path, output, (5, 6), 0, 1, ("plate", "cup"))


def ultralytics_with_nms(path):
    output = np.zeros((300, 6))
    output[0] = 16, 16, 32, 24, 0, 1
    return write_model(path, output, (0, 4), 0, 1, ("plate", "cup"))


def yolox(path):
    output = np.zeros((CELLS, 85))
    # The cell in column 1, row 1 of the 16 px grid.
    output[64 + 5, :5] = 0.5, 0.25, 0, np.log(0.5), 1
    return write_model(path, output, (64 + 5, 5 + CUP), 2, 255)


def yolox_decoded(path):
    output = np.zeros((CELLS, 85))
    output[:, :5] = 24, 20, 16, 8, 1
    return write_model(path, output, (3, 5 + CUP), 2, 255)


@pytest.mark.parametrize(
    "write", [ultralytics, ultralytics_v5, ultralytics_with_nms, yolox, yolox_decoded]
)
def test_each_yolo_layout_is_fed_and_read_as_its_family_expects(tmp_path, write):
    found = open_detector(write(tmp_path / "model.onnx"), "cpu")(RED, 0.5)
    assert found.labels == ["cup"]
    assert found.scores == pytest.approx([0.9])
    assert found.boxes[0] == pytest.approx([32, 32, 64, 48])


def test_a_yolo_with_unnamed_classes_is_refused(tmp_path):
    with pytest.raises(UserError, match="no `names` metadata"):
        open_detector(ultralytics(tmp_path / "model.onnx", names=None), "cpu")


def test_a_target_that_the_detector_does_not_know_is_refused(tmp_path):
    settings = {"gaze_yolo.detector": ultralytics(tmp_path / "m.onnx"), "gaze_yolo.targets": "mug"}
    with pytest.raises(UserError, match=r"'mug'.*plate, cup"):
        intentions_of("demo", settings)


def test_demanding_cuda_gets_cuda_or_an_error(tmp_path):
    try:
        outcome = open_detector(yolox(tmp_path / "model.onnx"), "cuda").provider
    except UserError as error:
        outcome = str(error)
    assert outcome.startswith(("CUDAExecutionProvider", "CUDA was asked for but does not load"))


def test_no_pair_of_int8_products_can_overflow_16_bits():
    weights = onnx.load(DETR.built()).graph.initializer
    bytes_ = [numpy_helper.to_array(w) for w in weights if w.data_type == TensorProto.INT8]
    assert 60 < max(np.abs(values.astype(int)).max() for values in bytes_) <= 32767 / (2 * 255)


def test_int8_detr_finds_what_floating_point_does():
    image = Scaler(416)(next(open_recording("demo").frames()).picture)
    exact = ort.InferenceSession(DETR.built(int8=False), providers=["CPUExecutionProvider"])
    probabilities, boxes = exact.run(None, {"image": image})
    sure = probabilities[:, COCO_IDS].max(axis=1) > 0.9
    found = open_detector("detr-r50", "cpu")(image, 0.5)
    overlap = iou(from_centres(boxes[sure]) * np.tile(image.shape[1::-1], 2), found.boxes)
    assert sure.sum() >= 2
    assert overlap.max(axis=1).min() > 0.8


def test_cocos_names_and_ids_line_up():
    assert dict(zip(COCO, COCO_IDS, strict=True))["cell phone"] == 77
    assert set(GRASPABLE) < set(COCO)


def test_detr_finds_the_large_objects_in_real_photographs(real_data):
    truth = pd.read_csv(real_data / "photos" / "boxes.csv")
    truth = truth[truth.label.isin(GRASPABLE) & (truth.width > 0.15) & (truth.height > 0.15)]
    detector, hits = open_detector("detr-r50", "cpu"), []
    for name, rows in list(truth.groupby("image"))[:12]:
        photo = cv2.imread(str(real_data / "photos" / name))
        size = fit_size(*photo.shape[1::-1], 416)
        found = detector(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), 0.5)
        boxes = from_centres(rows.iloc[:, 2:].to_numpy()) * np.tile(size, 2)
        same_label = rows.label.to_numpy()[:, None] == np.array(found.labels)
        hits += ((iou(boxes, found.boxes) > 0.5) & same_label).any(axis=1).tolist()
    assert np.mean(hits) > 0.75
