"""Every `sh` and `python` block runs as written, a page at a time in an empty folder."""

import subprocess
import sys
from contextlib import chdir

import pytest

from girsdf_ros.core.networks.hub import weights_file
from girsdf_ros.intention.objects.detectors.detr import DETR
from test.docs.pages import PAGES, ROOT, RUN, blocks, commands, each
from test.graph import new_domain, running

pytestmark = pytest.mark.slow


SET_UP = 'export PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && exec "$@"'


@pytest.fixture(scope="module")
def isolated():
    for flags in ("-n", "-rn"):
        prefix = ["unshare", flags, "sh", "-c", SET_UP, "sh"]
        if subprocess.run(["env", *prefix, "true"], capture_output=True).returncode == 0:
            return prefix
    pytest.skip("needs unshare and ip, and permission to make a network namespace")


@each([page for page in PAGES if blocks(page, *RUN)])
def test_a_pages_examples_run_as_written(page, isolated, tmp_path):
    typed = [words[:2] for _, text in blocks(page, "sh") for words in commands(text)]
    assert ["girsdf", "bench"] not in typed, "that takes minutes; fence the block as console"
    # What is downloaded on first use cannot be reached from the namespace.
    DETR.built()
    if ["girsdf", "train"] in typed:
        from girsdf_ros.lab.training.gaze_yolo import BACKBONES

        weights_file(f"timm/{BACKBONES['small'][0]}")
    reader = [*isolated, sys.executable, "-m", "test.docs.reader", page, tmp_path]
    with chdir(ROOT), running(reader, new_domain(), tmp_path / "reader.log") as process:
        assert process.wait() == 0
