"""Remembers the user's phone, so that a colleague's is never taken for it."""

import json
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from girsdf_ros.core.errors import UserError
from girsdf_ros.core.files.documents import parse_json, read_bytes
from girsdf_ros.core.files.output import whole_or_nothing
from girsdf_ros.core.files.paths import state_folder
from girsdf_ros.core.processes.interruption import RESTARTED
from girsdf_ros.sources.source import EMULATOR_ID_PREFIX

RUN_KEPT_S = 90 * 24 * 3600
"""A run's file expires after this long. The node cannot delete it, since it may be restarted."""


class Identity(NamedTuple):
    id: str
    device_name: str

    def __str__(self) -> str:
        return f"{self.device_name} ({self.id})"

    @property
    def real(self) -> bool:
        return not self.id.startswith(EMULATOR_ID_PREFIX)


class PhoneMemory:
    """Holds two phones: the usual one, which discovery looks for, and that of the running graph.

    They differ when the graph uses the emulator, or another graph has since been given an address.
    """

    def __init__(self, graph_id: str = "", may_replace: bool = True) -> None:
        """Without `may_replace`, a phone becomes the usual one only if it is the user's first."""
        self._usual_file = state_folder() / "phone.json"
        self._may_replace = may_replace
        self._run_file = None
        self.of_this_run: Identity | None = None
        if graph_id:
            name = uuid.uuid5(uuid.NAMESPACE_OID, graph_id).hex
            self._run_file = state_folder() / "runs" / f"{name}.json"
            if os.environ.get(RESTARTED):
                self.of_this_run = _read(self._run_file)
            else:
                _clear_runs(self._run_file)

    def usual(self) -> Identity | None:
        return _read(self._usual_file)

    def expected(self) -> Identity | None:
        return self.of_this_run or self.usual()

    def admits(self, discovered: Identity) -> bool:
        """Whether a phone found by discovery may be used."""
        if self.of_this_run:
            return discovered.id == self.of_this_run.id
        usual = self.usual()
        return _is_first(discovered, usual) or (usual is not None and discovered.id == usual.id)

    def keep(self, phone: Identity) -> None:
        """Raises `UserError` or `OSError` if the write fails; this process still remembers it."""
        if self.of_this_run:
            return
        self.of_this_run = phone
        if self._run_file:
            _write(self._run_file, phone)
        try:
            usual = self.usual()
        except UserError:  # The file is damaged, and is about to be replaced.
            usual = None
        displaces_a_real_one = usual is not None and usual.real and not phone.real
        if _is_first(phone, usual) or (self._may_replace and not displaces_a_real_one):
            _write(self._usual_file, phone)


def _is_first(phone: Identity, usual: Identity | None) -> bool:
    """Whether this is the user's first phone. For a real one, earlier emulators do not count."""
    return usual is None or (phone.real and not usual.real)


def _read(path: Path) -> Identity | None:
    if not os.path.lexists(path):
        return None
    try:
        fields = parse_json(read_bytes(path, "remembered phone"))
        return Identity(str(fields["id"]), str(fields["device_name"]))
    except (UserError, ValueError, LookupError, TypeError) as error:
        raise UserError(
            f"Cannot read which phone is yours from {path}; give its address once, as in "
            "--source pupil://192.168.1.20."
        ) from error


def _write(path: Path, phone: Identity) -> None:
    with whole_or_nothing(path) as draft:
        draft.write_text(json.dumps(phone._asdict()))


def _clear_runs(own: Path) -> None:
    """Deletes expired files, and that of any earlier run with the same graph id."""
    for path in own.parent.glob("*.json"):
        with suppress(OSError):
            if path == own or time.time() - path.stat().st_mtime > RUN_KEPT_S:
                path.unlink()
