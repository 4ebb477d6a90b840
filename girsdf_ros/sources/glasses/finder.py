"""Finds the user's phone, and finds that same phone again after the connection is lost."""

import asyncio
import itertools
import time

from pupil_labs.realtime_api import Network
from pupil_labs.realtime_api.models import DiscoveredDeviceInfo

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.notices import Notices
from girsdf_ros.sources.glasses.address import DEFAULT_PORT, Address
from girsdf_ros.sources.glasses.memory import Identity, PhoneMemory
from girsdf_ros.sources.glasses.phone import Phone, UnreachableError, ask

RETRY_S = 0.25
LISTEN_S = 3.0
"""How long to wait for more phones after the first answers, since that may be someone else's."""
CONNECTING = (
    "Plug the glasses into the phone, not the computer, and open the Companion app there: it "
    f"serves port {DEFAULT_PORT}. Phone and computer must share a network."
)
ADVICE = (
    f"{CONNECTING} Campus and guest networks often block discovery; give the address that the app "
    "shows, as in --source pupil://192.168.1.20, or use a hotspot. Still trying."
)


class Finder:
    def __init__(self, address: Address | None, memory: PhoneMemory, notices: Notices) -> None:
        self._given = address
        self._memory = memory
        self._notices = notices
        self._network: Network | None = None
        self._last_address: Address | None = None

    async def find(self) -> Phone:
        """Retries until the phone answers, with no timeout."""
        for attempt in itertools.count():
            wanted, addresses = await self._candidate()
            address = addresses[attempt % len(addresses)]
            try:
                phone = await ask(address, wanted)
                break
            except UnreachableError as reason:
                self.report_unreachable(address, reason)
            await asyncio.sleep(RETRY_S)
        self._notices.forget()
        self._last_address = phone.address
        try:
            self._memory.keep(phone.identity)
        except (UserError, OSError) as error:
            self._notices.problem(
                "memory",
                f"Cannot remember this phone, so always give its address: {one_line(error)}",
            )
        return phone

    def report_unreachable(self, address: Address, reason: UnreachableError) -> None:
        if lost := self._memory.of_this_run:
            self._report_problem(
                f"Lost the phone {lost}: {reason}. "
                "Check its Wi-Fi and that the Companion app is open. Still trying."
            )
            if self._announced() and not self._addresses_of(lost):
                self._report_other_phones(lost)
        else:
            self._report_problem(f"No phone at {address}: {reason}. {ADVICE}")

    async def aclose(self) -> None:
        if self._network:
            await self._network.close()

    async def _candidate(self) -> tuple[Identity | None, list[Address]]:
        """The phone to connect to (None if any will do), and the addresses to try."""
        wanted = self._memory.of_this_run
        if self._given:
            return wanted, [self._given]
        if wanted and self._last_address:
            return wanted, self._addresses_of(wanted) or [self._last_address]
        wanted = await self._discover()
        return wanted, self._addresses_of(wanted)

    async def _discover(self) -> Identity:
        """Browses mDNS until it finds the remembered phone or, at first use, exactly one."""
        started = time.monotonic()
        while not ((own := self._memory.expected()) and self._addresses_of(own)):
            await self._browse()
            if self._announced() and not (own and self._addresses_of(own)):
                await asyncio.sleep(LISTEN_S)
            if own and self._addresses_of(own):
                break
            phones = self._announced()
            admitted = list(filter(self._memory.admits, phones))
            if admitted and len(phones) > 1:
                raise UserError(
                    f"Found {len(phones)} phones: {self._listed()}. Give yours as --source ADDRESS."
                )
            if admitted:
                return admitted[0]
            if own and phones:
                self._report_other_phones(own)
            elif self._network and time.monotonic() - started > LISTEN_S:
                self._report_problem(f"No phone found. {ADVICE}")
        return own

    async def _browse(self) -> None:
        """Starts a new mDNS browser: an old one backs off, and misses networks joined since."""
        await self.aclose()
        try:
            self._network = Network()
        except (OSError, RuntimeError) as error:
            self._network = None
            self._report_problem(f"Cannot look for phones ({one_line(error)}). {ADVICE}")
            await asyncio.sleep(LISTEN_S)
        else:
            await self._network.wait_for_new_device(LISTEN_S)

    def _announced(self) -> dict[Identity, list[Address]]:
        devices = self._network.devices if self._network else ()
        return {
            _identity(device): [Address(host, device.port) for host in device.addresses]
            for device in devices
            if device.addresses
        }

    def _addresses_of(self, wanted: Identity) -> list[Address]:
        """Matches by id alone, since the user may rename the phone."""
        announced = self._announced()
        return [at for phone in announced if phone.id == wanted.id for at in announced[phone]]

    def _listed(self) -> str:
        return "; ".join(sorted(f"{phone} at {at[0]}" for phone, at in self._announced().items()))

    def _report_other_phones(self, own: Identity) -> None:
        self._report_problem(
            f"Found only {self._listed()}, and not the phone used before, {own}. To change "
            "phones, start again with the new one's address as --source. Still trying."
        )

    def _report_problem(self, message: str) -> None:
        self._notices.problem("phone", message)


def _identity(device: DiscoveredDeviceInfo) -> Identity:
    """Parses the service name, `PI monitor:NAME:ID._http._tcp.local.`"""
    label = device.name.removeprefix("PI monitor:").removesuffix("._http._tcp.local.")
    name, _, identifier = label.rpartition(":")
    return Identity(identifier, name)
