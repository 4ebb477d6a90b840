"""Parses and resolves a phone's address, `pupil://HOST[:PORT]`."""

import asyncio
import re
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from ipaddress import AddressValueError, IPv4Address
from typing import NamedTuple

from girsdf_ros.core.errors import UserError

DEFAULT_PORT = 8080
LABEL = r"[a-z0-9_-]{1,63}"
PATTERN = re.compile(rf"pupil://((?:{LABEL}\.)*{LABEL}\.?)(?::([0-9]{{1,5}}))?/?", re.I | re.A)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"pupil://{self.host}:{self.port}"

    async def resolved(self) -> "Address":
        """Resolves the host to an IPv4 address, since Pupil's client can stream from no other."""
        answer: Future[str] = Future()
        answer.set_running_or_notify_cancel()

        def look_up() -> None:
            try:
                answer.set_result(socket.gethostbyname(self.host))
            except OSError as error:
                answer.set_exception(error)

        # A DNS look-up cannot be cancelled, and on asyncio's own thread it would block the exit.
        threading.Thread(target=look_up, name="pupil-look-up", daemon=True).start()
        return Address(await asyncio.wrap_future(answer), self.port)


def parse_address(source: str) -> Address | None:
    """None for plain `pupil`, which asks for discovery."""
    if source.strip().lower() == "pupil":
        return None
    if match := PATTERN.fullmatch(source.strip()):
        host, port = match[1], int(match[2] or DEFAULT_PORT)
        with suppress(AddressValueError):
            # The resolver would read a mistyped number, such as 192.168.1, as another address.
            if re.fullmatch(r"[0-9.]+", host):
                IPv4Address(host)
            if 0 < port < 2**16:
                return Address(host, port)
    raise UserError(
        f"{source!r} is not a phone's address; give pupil://HOST or pupil://HOST:PORT with the "
        "IPv4 address that the Companion app shows, as in pupil://192.168.1.20."
    )
