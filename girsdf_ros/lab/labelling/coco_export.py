"""Writes pictures and their boxes as a COCO data set, to be corrected in CVAT or Label Studio."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from girsdf_ros.core.geometry import clip_boxes
from girsdf_ros.lab.labelling.coco import Picture


class CocoExport:
    """A data set in the layout of CVAT's "COCO 1.0"."""

    def __init__(self, folder: Path) -> None:
        self.pictures = folder / "images" / "default"
        self._file = folder / "annotations" / "instances_default.json"
        self.pictures.mkdir(parents=True)
        self._file.parent.mkdir()
        self._images: list[dict[str, object]] = []
        self._annotations: list[dict[str, object]] = []
        self._categories: dict[str, int] = {}
        self._origins: set[str] = set()

    def _category(self, label: str) -> int:
        return self._categories.setdefault(label, len(self._categories) + 1)

    def add(self, pictures: Sequence[Picture], origin: str, labels: Iterable[str]) -> None:
        """`labels` are offered in the annotation tool even if no box has them."""
        self._origins.add(origin)
        for picture in pictures:
            self._add(picture)
        for label in filter(None, labels):
            self._category(label)

    def _add(self, picture: Picture) -> None:
        name, width, height = picture.name, picture.width, picture.height
        image_id = len(self._images) + 1
        self._images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        for item in picture.objects:
            x0, y0, x1, y1 = clip_boxes(np.array(item.box), width, height).tolist()
            self._annotations.append(
                {
                    "id": len(self._annotations) + 1,
                    "image_id": image_id,
                    "category_id": self._category(item.label),
                    "bbox": [x0, y0, x1 - x0, y1 - y0],
                    "area": (x1 - x0) * (y1 - y0),
                    "iscrowd": 0,
                    "segmentation": [],  # CVAT's reader refuses a box without it.
                }
            )

    def finish(self) -> int:
        """Returns the number of pictures."""
        fields = {
            "info": {"description": f"Boxes: {', '.join(sorted(self._origins))}"},
            "licenses": [],
            "categories": [{"id": n, "name": name} for name, n in self._categories.items()],
            "images": self._images,
            "annotations": self._annotations,
        }
        self._file.write_text(json.dumps(fields))
        return len(self._images)
