"""Opens a rosbag2: a folder or one storage file, closed properly or not."""

import os
import re
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rosbags.rosbag2.reader import DirectoryReader
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader
from rosbags.typesys.msg import normalize_msgtype

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.files.documents import check_yaml, read_bytes
from girsdf_ros.sources.bags.fields import stamp_ns
from girsdf_ros.sources.bags.types import typestore
from girsdf_ros.sources.bags.writer import MCAP_MAGIC

RECORD_HEAD = struct.Struct("<BQ")
LARGEST_METADATA_BYTES = 2_000_000


class _Mcap(McapReader):
    """Also reads a truncated file, up to its last complete record."""

    unfinished = False

    def _open(self) -> None:
        file = self.bio
        assert file
        is_mcap = file.read(len(MCAP_MAGIC)) == MCAP_MAGIC
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, size - len(MCAP_MAGIC)))
        self.unfinished = is_mcap and file.read() != MCAP_MAGIC
        if not self.unfinished:
            file.seek(0)
            super()._open()
            return
        self.data_start = self.data_end = len(MCAP_MAGIC)
        while file.seek(self.data_end) + RECORD_HEAD.size <= size:
            length = RECORD_HEAD.size + RECORD_HEAD.unpack(file.read(RECORD_HEAD.size))[1]
            if self.data_end + length > size:
                break
            self.data_end += length
        self.meta_scan()
        counts = self.statistics.channel_message_counts if self.statistics else {}
        self.connections = [c._replace(msgcount=counts.get(c.id, 0)) for c in self.connections]


class _Sqlite(Sqlite3Reader):
    def __init__(self, path: Any) -> None:
        # rosbags puts the path into a URI as it is, where ?, # and % mean something else.
        super().__init__(Path(quote(os.fsencode(path.resolve()))))


class _Folder(DirectoryReader):
    STORAGE_PLUGINS = {"mcap": _Mcap, "sqlite3": _Sqlite}  # noqa: RUF012


STORAGES = {".mcap": _Mcap, ".db3": _Sqlite}
# Writers other than rosbag2 may leave the "msg" out of a type's name.
_full_name = cache(normalize_msgtype)


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in STORAGES
    return bool(_metadata(path) or _numbered_files(path))


def _metadata(folder: Path) -> bytes:
    """The folder's metadata.yaml; empty if it has none, or one that is not a bag's."""
    path = folder / "metadata.yaml"
    content = read_bytes(path, "bag's metadata", LARGEST_METADATA_BYTES) if path.is_file() else b""
    return content if b"rosbag2_bagfile_information" in content else b""


def _numbered_files(folder: Path) -> list[Path]:
    """What a killed `ros2 bag record` leaves: NAME/NAME_0.mcap and so on, with no metadata."""
    pattern = re.escape(folder.resolve().name) + r"_\d+\.(mcap|db3)"
    files = [file for file in folder.iterdir() if re.fullmatch(pattern, file.name)]
    return sorted(files, key=lambda file: (len(file.name), file.name))


class Bag:
    """An open bag, as `open_bag` gives it."""

    def __init__(self, path: Path, parts: list[Any]) -> None:
        self.path, self._parts = path, parts
        files = getattr(parts[0], "storages", parts)
        self.counts: Counter[tuple[str, str]] = Counter()
        """The number of messages, by topic and type. Empty topics are left out."""
        for connection in (c for file in files for c in file.connections if c.msgcount):
            self.counts[connection.topic, _full_name(connection.msgtype)] += connection.msgcount
        self.unfinished = any(getattr(file, "unfinished", False) for file in files)
        found, listed = self.counts.total(), parts[0].metadata.message_count
        if self.unfinished and found < listed:
            raise ValueError(f"it has {found} of its {listed} messages")

    def messages(self, topics: Collection[str], kinds: Collection[str]) -> Iterator[Any]:
        """In the order in which they were recorded."""
        return (message for _, message in self._timed(topics, kinds))

    def delay_s(self, topic: str, kinds: Collection[str]) -> float:
        """How long after its stamp the topic's first stamped message was recorded."""
        stamped = (at - stamp_ns(m) for at, m in self._timed([topic], kinds) if stamp_ns(m) > 0)
        return next(stamped, 0) / 1e9

    def _timed(self, topics: Collection[str], kinds: Collection[str]) -> Iterator[tuple[int, Any]]:
        store = typestore()
        with _faults_explained(self.path):
            for part in self._parts:
                wanted = [
                    c
                    for c in part.connections
                    if c.topic in topics and _full_name(c.msgtype) in kinds
                ]
                for connection, time_ns, data in part.messages(wanted) if wanted else ():
                    yield time_ns, store.deserialize_cdr(data, _full_name(connection.msgtype))


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    with ExitStack() as opened:
        with _faults_explained(path):
            parts: list[Any]
            if metadata := _metadata(path):
                check_yaml(metadata)
                parts = [_Folder(path)]
            else:
                files = _numbered_files(path) if path.is_dir() else [path]
                parts = [STORAGES[file.suffix.lower()](file) for file in files]
            for part in parts:
                part.open()
                opened.callback(part.close)
            bag = Bag(path, parts)
        yield bag


@contextmanager
def _faults_explained(path: Path) -> Iterator[None]:
    try:
        yield
    # On damaged bytes, rosbags lets the errors of half a dozen libraries through.
    except Exception as error:
        raise UserError(
            f"Cannot read the bag {path}: {one_line(error).rstrip('.')}. "
            "If it is cut short or damaged, copy it again."
        ) from error
