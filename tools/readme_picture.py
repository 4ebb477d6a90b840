"""Cuts the README's moving picture from the video that `girsdf demo` leaves.

python -m tools.readme_picture girsdf-demo.mp4
"""

import sys
from pathlib import Path

import av

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "pictures" / "demo.webp"
FROM_S, TO_S, EVERY, HEIGHT_PX = 1.0, 15.5, 4, 360


def main(video: str) -> None:
    with av.open(video) as container:
        frames = [
            (
                frame.time,
                frame.to_image(
                    width=frame.width * HEIGHT_PX // frame.height,
                    height=HEIGHT_PX,
                    interpolation="AREA",
                ),
            )
            for number, frame in enumerate(container.decode(video=0))
            if number % EVERY == 0 and frame.time is not None and FROM_S <= frame.time < TO_S
        ]
    (start, first), *rest = frames
    step_ms = round(1000 * (rest[0][0] - start))
    others = [picture for _, picture in rest]
    first.save(PICTURE, save_all=True, append_images=others, duration=step_ms, loop=0, quality=40)


if __name__ == "__main__":
    main(sys.argv[1])
