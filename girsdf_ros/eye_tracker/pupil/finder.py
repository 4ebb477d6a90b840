"""Finds the user's phone, and after a loss finds that same phone again."""

import asyncio
import itertools
import time

from pupil_labs.realtime_api import Network
from pupil_labs.realtime_api.models import DiscoveredDeviceInfo

from girsdf_ros.common.errors import UserError, one_line
from girsdf_ros.common.notices import Notices
from girsdf_ros.eye_tracker.pupil.address import DEFAULT_PORT, Address
from girsdf_ros.eye_tracker.pupil.phone import Phone, UnreachableError, ask

RETRY_S = 0.25
LISTEN_S = 3.0
"""How long others get to answer after the first: the quickest phone may be a stranger's."""
CONNECTING = (
    "Plug the glasses into the phone, not the computer, and open the Companion app there: it "
    f"serves port {DEFAULT_PORT}. Phone and computer must share a network."
)
ADVICE = (
    f"{CONNECTING} Campus and guest networks often block discovery; give the address that the app "
    "shows, as in --source pupil://192.168.1.20, or use a hotspot. Still trying."
)


class Finder:
    def __init__(self, address: Address | None, notices: Notices) -> None:
        self._given = address
        self._notices = notices
        self._network: Network | None = None
        self._service_id = ""
        self._phone: Phone | None = None

    async def find(self) -> Phone:
        """Waits as long as it takes."""
        for attempt in itertools.count():
            addresses = await self._addresses()
            address = addresses[attempt % len(addresses)]
            try:
                self._phone = await ask(address, self._phone)
                break
            except UnreachableError as reason:
                self.report(address, reason)
            await asyncio.sleep(RETRY_S)
        self._notices.forget()
        assert self._phone
        return self._phone

    def report(self, address: Address, reason: UnreachableError) -> None:
        if self._phone:
            self._complain(
                f"Lost the phone {self._phone.name}: {reason}. "
                "Check its Wi-Fi and that the Companion app is open. Still trying."
            )
        else:
            self._complain(f"No phone at {address}: {reason}. {ADVICE}")

    async def aclose(self) -> None:
        if self._network:
            await self._network.close()

    async def _addresses(self) -> list[Address]:
        if self._given:
            return [self._given]
        if not self._phone and self._service_id not in self._announced():
            self._service_id = await self._discover()
        if device := self._announced().get(self._service_id):
            return [Address(host, device.port) for host in device.addresses]
        assert self._phone
        return [self._phone.address]

    async def _discover(self) -> str:
        started = time.monotonic()
        while True:
            await self._browse()
            if self._announced():
                await asyncio.sleep(LISTEN_S)
            phones = self._announced()
            if len(phones) > 1:
                choices = "; ".join(sorted(map(_describe, phones.values())))
                raise UserError(
                    f"Found {len(phones)} phones: {choices}. Give yours as --source ADDRESS."
                )
            if phones:
                return next(iter(phones))
            if self._network and time.monotonic() - started > LISTEN_S:
                self._complain(f"No phone found. {ADVICE}")

    async def _browse(self) -> None:
        """Afresh each time, since mDNS asks ever more rarely and misses networks joined later."""
        await self.aclose()
        try:
            self._network = Network()
        except (OSError, RuntimeError) as error:
            self._network = None
            self._complain(f"Cannot look for phones ({one_line(error)}). {ADVICE}")
            await asyncio.sleep(LISTEN_S)
        else:
            await self._network.wait_for_new_device(LISTEN_S)

    def _announced(self) -> dict[str, DiscoveredDeviceInfo]:
        devices = self._network.devices if self._network else ()
        return {_name_and_id(device)[1]: device for device in devices if device.addresses}

    def _complain(self, message: str) -> None:
        self._notices.problem("phone", message)


def _name_and_id(device: DiscoveredDeviceInfo) -> tuple[str, str]:
    """From `PI monitor:NAME:ID._http._tcp.local.`"""
    label = device.name.removeprefix("PI monitor:").removesuffix("._http._tcp.local.")
    name, _, identifier = label.rpartition(":")
    return name, identifier


def _describe(device: DiscoveredDeviceInfo) -> str:
    name, identifier = _name_and_id(device)
    return f"{name} ({identifier}) at {Address(device.addresses[0], device.port)}"
