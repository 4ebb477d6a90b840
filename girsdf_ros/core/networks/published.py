"""Published networks, each built on first use and then kept in the cache.

resource/networks holds a network's ONNX graph without its weights, and a recipe that says where
the weights are and what to quantise. tools/export_network.py writes both. There may also be an
adapter, a small change to the weights that we have fitted.
"""

import hashlib
import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import onnxruntime as ort

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.files.paths import cache_folder, share_folder
from girsdf_ros.core.networks.hub import weights_file
from girsdf_ros.core.networks.inference import open_session, uses_cuda

UNUSED_DAYS = 30
"""Another version's build is deleted only after this, since another install may still use it."""


@dataclass(frozen=True)
class PublishedNetwork:
    name: str
    otherwise: str = ""
    """How to do without it if the download fails, such as ", or give X"."""

    @property
    def graph_file(self) -> Path:
        return share_folder() / "resource" / "networks" / f"{self.name}.onnx"

    @property
    def recipe_file(self) -> Path:
        return self.graph_file.with_suffix(".json")

    @property
    def adapter_file(self) -> Path | None:
        return path if (path := self.graph_file.with_suffix(".safetensors")).exists() else None

    def open(self, device: str) -> ort.InferenceSession:
        """In int8 on the CPU, and in floating point on CUDA, which has no int8 convolution."""
        path = self.built(int8=not uses_cuda(device))
        self._delete_unused_builds()
        try:
            return open_session(path, device)
        except UserError as error:
            raise UserError(f"The cached {path} is damaged; delete it and run again.") from error

    def built(self, int8: bool = True) -> Path:
        """The runnable ONNX file, which is built now if the cache lacks it."""
        path = self.cache_files()[int8]
        if not path.is_file():
            # Slow to import, and needed only this once.
            from girsdf_ros.core.networks.building import build

            recipe = json.loads(self.recipe_file.read_bytes())
            weights = weights_file(recipe["repository"], recipe["revision"], self.otherwise)
            with whole_or_nothing(path) as draft:
                quantising = recipe["int8"] if int8 else {}
                model = build(self.graph_file, weights, self.adapter_file, **quantising)
                draft.write_bytes(model.SerializeToString())
        return path

    def cache_files(self) -> tuple[Path, Path]:
        """The floating-point and int8 files, named by a hash of the files that they are built from.

        ONNX Runtime's version is left out, so that the cache can be copied to another machine.
        """
        sources = (self.graph_file, self.recipe_file, Path(__file__).with_name("building.py"))
        content = b"".join(path.read_bytes() for path in (*sources, self.adapter_file) if path)
        stem = f"{self.name}-{hashlib.sha256(content).hexdigest()[:12]}"
        return cache_folder() / f"{stem}-fp32.onnx", cache_folder() / f"{stem}-int8.onnx"

    def _delete_unused_builds(self) -> None:
        builds = cache_folder().glob(f"{self.name}-{'[0-9a-f]' * 8}*.onnx")
        for path in set(builds) - set(self.cache_files()):
            # The cache may be read-only, or another process may have deleted the file first.
            with suppress(OSError):
                if time.time() - path.stat().st_atime > UNUSED_DAYS * 24 * 3600:
                    path.unlink()
