import pytest

from test.stages.test_detectors import ultralytics


@pytest.fixture(scope="session")
def detector(tmp_path_factory):
    """Finds a cup at one place, as surely as the picture's top left pixel is red."""
    return ultralytics(tmp_path_factory.mktemp("detector") / "yolo.onnx")
