import subprocess
import sys

import pytest


@pytest.mark.parametrize("node", ["gaze_map", "fusion", "manipulator"])
def test_a_node_that_reads_no_image_loads_no_library_for_them(node):
    code = f"import sys, girsdf_ros.nodes.{node}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert not {b"av", b"cv2", b"onnxruntime", b"scipy"} & set(loaded.stdout.split())
