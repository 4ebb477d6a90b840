"""Writes an MCAP rosbag2 that opens even if its writer is killed."""

import os
import struct
from collections import Counter
from collections.abc import Mapping
from copy import copy
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self, cast

from rosbags.interfaces import Connection
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.rosbag2.storage_mcap import McapWriter

from girsdf_ros.core.errors import UserError
from girsdf_ros.sources.bags.types import typestore

MCAP_MAGIC = b"\x89MCAP0\r\n"
# A Data End record, then a Footer that points to no summary.
MCAP_ENDING = struct.pack("<BQ4xBQ20x", 0x0F, 4, 0x02, 20) + MCAP_MAGIC


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise UserError(f"{path} exists already; remove it, or choose another name for the bag.")


def describe(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count} on {topic}" for topic, count in sorted(counts.items()))


class _AlwaysEndedMcap(McapWriter):
    """Writes a valid file ending after every chunk, and the next chunk over that ending."""

    _failure: OSError | None = None

    def close_chunk(self) -> None:
        # A full disk leaves half a chunk. Writing after it would make the earlier ones unreadable.
        if self._failure:
            raise self._failure
        try:
            super().close_chunk()
            self.bio.write(MCAP_ENDING)
            self.bio.flush()
        except OSError as error:
            self._failure = error
            raise
        self.bio.seek(-len(MCAP_ENDING), os.SEEK_CUR)


class BagWriter:
    def __init__(self, path: Path) -> None:
        refuse_existing(path)
        # Jazzy reads versions up to 9, but 9 lays out QoS in a way that older ROS cannot read.
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.STORAGE_PLUGINS = {StoragePlugin.MCAP: _AlwaysEndedMcap}
        self._connections: dict[tuple[str, str], Connection] = {}
        self._types = typestore()
        self.created = False
        self.counts: Counter[str] = Counter()
        """Messages by topic."""

    def __enter__(self) -> Self:
        self._writer.open()
        self.created = True
        return self

    def __exit__(self, *failure: Any) -> None:
        self._writer.__exit__(*failure)

    def write(self, topic: str, kind: str, time_ns: int, data: bytes | memoryview) -> None:
        """Takes serialized messages in time order. Topics are stored without a namespace."""
        if (topic, kind) not in self._connections:
            connection = self._writer.add_connection(f"/{topic}", kind, typestore=self._types)
            self._connections[topic, kind] = connection
        self._writer.write(self._connections[topic, kind], time_ns, data)
        self.counts[topic] += 1

    def save(self) -> None:
        """Flushes, so that what has been written so far is a valid bag, though without an index."""
        storage = cast(McapWriter, self._writer.storage)
        if storage.chunk.msgs:
            storage.close_chunk()
        # rosbags writes metadata.yaml only on closing, so close a copy with a dummy storage.
        twin: Any = copy(self._writer)
        twin.storage = SimpleNamespace(path=storage.path, close=lambda *_: None)
        twin.close()
