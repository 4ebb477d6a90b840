"""Fits the segmenter's adapter, and one for each half of the tables, for cross-validation.

    python -m tools.fit_segmenter PHOTOS TABLES WORK

PHOTOS has photographs and a boxes.csv, as for tools.small_objects. TABLES has images/ and masks/.
WORK keeps the encoded pictures (3 GB) and each adapter, so a second run goes on where one stopped.
"""

import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from safetensors.torch import load_file, save

from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.processes.parallel import map_in_processes
from girsdf_ros.core.progress import with_progress
from girsdf_ros.intention.outlines.segmenter import DECODER
from tools.fit_segmenter.fitting import Source, fit
from tools.fit_segmenter.pictures import BOXED, MASKED, RENDERED, Picture, prepare

RENDERINGS, BOXED_VARIATIONS, MASKED_VARIATIONS = 900, 3, 6


def main(photos: Path, tables: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)

    def prepared(kind: str, sources: Sequence[Path], each: int) -> list[Path]:
        pictures = [Picture(kind, source, n) for source in sources for n in range(each)]
        done = map_in_processes(partial(prepare, work), pictures)
        return sorted(with_progress(done, f"Encoding {kind} pictures", len(pictures)))

    def fitted(
        name: str, sources: Sequence[Source], steps: int, rate: float, start: Path | None
    ) -> Path:
        if not (path := work / f"{name}.safetensors").exists():
            adapter = fit(sources, steps, rate, load_file(start) if start else {})
            with whole_or_nothing(path) as draft:
                draft.write_bytes(save(adapter))
        return path

    rendered = prepared(RENDERED, [photos], RENDERINGS)
    boxed = prepared(BOXED, sorted(photos.glob("*.jpg")), BOXED_VARIATIONS)
    general = fitted("without-tables", [(rendered, 0.88), (boxed, 0.12)], 900, 3e-3, None)
    files = sorted((tables / "images").glob("*.jpg"))
    for name, chosen in ("odd-tables", files[::2]), ("even-tables", files[1::2]), ("all", files):
        masked = prepared(MASKED, chosen, MASKED_VARIATIONS)
        adapter = fitted(name, [(rendered, 0.5), (boxed, 0.1), (masked, 0.4)], 500, 2e-3, general)
    shutil.copyfile(adapter, DECODER.graph_file.with_suffix(".safetensors"))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:4]))
