"""Decodes a scene video, and refuses one that is cut or damaged."""

import heapq
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import av
from av.container import InputContainer

from girsdf_ros.errors import UserError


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
            self._skipped = 0
            try:
                next(container.demux(stream)).decode()
            except av.InvalidDataError:
                # Some Invisible videos begin with one frame that cannot be decoded.
                self._skipped = 1

    def frames(self) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each picture with its place in the file, which counts an undecodable first one."""
        with self._opened() as (container, stream):
            # Frames are decoded ahead, on another core, while the caller works on this one.
            stream.thread_type, stream.codec_context.thread_count = "FRAME", 2
            place = self._skipped - 1
            waiting: list[int] = []
            for packet in islice(container.demux(stream), self._skipped, None):
                if packet.pts is not None and not packet.is_discard:
                    heapq.heappush(waiting, packet.pts)
                for picture in packet.decode():
                    due = place + 1
                    while waiting and waiting[0] <= (picture.pts or 0):
                        heapq.heappop(waiting)
                        place += 1
                    # The decoder passes over some damage without a word.
                    if picture.is_corrupt or place > max(due, 1):
                        raise self._damaged(f"frame {due + 1} does not decode")
                    if (picture.width, picture.height) != self.size:
                        raise self._damaged(f"its size changes at frame {place + 1}")
                    if place <= 1 and picture.rotation:
                        raise UserError(
                            f"{self.path} is stored turned, so its pixels are not those that a "
                            "player shows. Encode it again, upright, for instance with ffmpeg."
                        )
                    yield place, picture
            if place + 1 < self.frame_count:
                raise self._damaged(f"only {place + 1} of its {self.frame_count} frames decode")

    @contextmanager
    def _opened(self) -> Iterator[tuple[InputContainer, av.VideoStream]]:
        try:
            # An absolute path is never taken for a URL.
            with av.open(self.path.absolute(), metadata_errors="ignore") as container:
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
