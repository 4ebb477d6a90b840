"""Decodes a scene video, and drops damaged frames."""

import heapq
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import av.logging
from av.container import InputContainer

from girsdf_ros.core.errors import UserError

LARGEST_VIDEO_PX = 8192


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._opened() as (container, stream):
            index = stream.index_entries
            # The index of an MP4 may stand before the data, and so survive a cut.
            if len(index) and index[-1].pos + index[-1].size > path.stat().st_size:
                raise self._damaged("it ends before its last frame")
            self.frame_count = sum(not entry.is_discard for entry in index)
            self.size = (stream.codec_context.width, stream.codec_context.height)
            tick = float(stream.time_base or 0)
            start = (stream.start_time or 0) * tick
            self.span = (start, start + (stream.duration or 0) * tick)
            if "mp4" not in container.format.name:
                raise UserError(f"{path} is not an MP4 file. Convert it, for instance with ffmpeg.")
            if not self.frame_count or not all(self.size):
                raise self._damaged("it has no frames")
            if max(self.size) > LARGEST_VIDEO_PX:
                raise UserError(
                    f"{path} is {self.size[0]}x{self.size[1]} pixels, and a side may be at most "
                    f"{LARGEST_VIDEO_PX}. Scale it down, and its gaze with it."
                )

    def frames(self) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each undamaged picture, with its frame number."""
        kept, expected, damaged, kept_first, last_pts = 0, 0, False, False, None
        for number, picture in self._decoded():
            # Pictures build on one another, so damage lasts until the next key frame. The
            # decoder drops some damaged pictures silently, which shows as a gap in the numbers.
            gap, expected = number > expected, number + 1
            damaged = picture.is_corrupt or (not picture.key_frame and (damaged or gap))
            if damaged or picture.pts == last_pts:
                continue
            if (picture.width, picture.height) != self.size:
                raise self._damaged(f"its size changes at frame {number + 1}")
            if not kept and picture.rotation:
                raise UserError(
                    f"{self.path} is stored turned, so its pixels are not those that a "
                    "player shows. Encode it again, upright, for instance with ffmpeg."
                )
            kept, kept_first, last_pts = kept + 1, kept_first or number == 0, picture.pts
            yield number, picture
        if kept < self.frame_count / 2:
            raise self._damaged(f"only {kept} of its {self.frame_count} frames decode")
        # Some Invisible videos begin with one frame that cannot be decoded; that needs no warning.
        if (lost := self.frame_count - kept) > (0 if kept_first else 1):
            message = "girsdf: %s is damaged; left out %d of its %d frames."
            logging.getLogger(__name__).warning(message, self.path, lost, self.frame_count)

    def _decoded(self) -> Iterator[tuple[int, av.VideoFrame]]:
        with self._opened() as (container, stream):
            # Importing Pupil's client turns FFmpeg's log on, so turn it off again.
            av.logging.set_level(None)
            # The decoder's own threads would take a third more CPU.
            stream.codec_context.thread_count = 1
            number = 0
            waiting: list[int] = []
            for packet in container.demux(stream):
                if packet.pts is not None and not packet.is_discard:
                    heapq.heappush(waiting, packet.pts)
                try:
                    pictures = packet.decode()
                except av.FFmpegError:
                    continue
                for picture in pictures:
                    while waiting and waiting[0] < (picture.pts or 0):
                        heapq.heappop(waiting)
                        number += 1
                    if waiting and waiting[0] == picture.pts:
                        heapq.heappop(waiting)
                        yield number, picture
                        number += 1

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            # An absolute path is never taken for a URL.
            with av.open(self.path.absolute()) as container:
                if not container.streams.video or not container.streams.video[0].codec_context:
                    raise self._damaged("it has no video that can be decoded")
                yield container, container.streams.video[0]
        except OSError as error:
            raise UserError(f"Cannot read {self.path}: {error.strerror}. Check it.") from error
        except av.FFmpegError as error:
            raise self._damaged(str(error.strerror).lower()) from error

    def _damaged(self, cause: str) -> UserError:
        return UserError(
            f"{self.path} is cut short or damaged: {cause}. Copy or download it again."
        )
