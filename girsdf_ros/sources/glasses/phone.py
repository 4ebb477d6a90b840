"""Gets a phone's status and calibration over HTTP."""

import asyncio
from dataclasses import dataclass

import aiohttp
from pupil_labs.realtime_api import Device, DeviceError
from pupil_labs.realtime_api.base import DeviceBase
from pupil_labs.realtime_api.models import Status

from girsdf_ros.sources.glasses.address import Address
from girsdf_ros.sources.glasses.memory import Identity

ANSWER_TIMEOUT_S = 1.5
NOT_A_PHONES_ANSWER = (aiohttp.ClientError, DeviceError, ValueError, LookupError, TypeError)


class UnreachableError(Exception):
    """The wanted phone does not answer at an address; the message says what happened instead."""


class _Device(Device):
    """Pupil's HTTP client, with a DNS resolver that leaves no thread running after it closes."""

    def __init__(self, address: Address) -> None:
        DeviceBase.__init__(self, *address)
        connector = aiohttp.TCPConnector(resolver=aiohttp.ThreadedResolver())
        self.session = aiohttp.ClientSession(connector=connector)


@dataclass(frozen=True)
class Phone:
    """A phone's address, and a snapshot of its status."""

    address: Address
    status: Status

    @property
    def identity(self) -> Identity:
        return Identity(str(self.status.phone.device_id), str(self.status.phone.device_name))

    @property
    def name(self) -> str:
        return str(self.identity)

    @property
    def real(self) -> bool:
        return self.identity.real

    @property
    def is_neon(self) -> bool:
        return str(self.status.hardware.version).startswith("2")

    @property
    def hardware(self) -> tuple[object, ...]:
        """If this changes, the calibration and the clock offset must be fetched again."""
        hardware = self.status.hardware
        return hardware.version, hardware.module_serial, self.status.phone.time_echo_port

    async def refreshed(self) -> "Phone":
        return await ask(self.address, self.identity)

    async def calibration(self) -> bytes | None:
        """A Neon's calibration.bin, if it gives one. An Invisible has none."""
        if not self.is_neon:
            return None
        try:
            async with _Device(self.address) as device, asyncio.timeout(ANSWER_TIMEOUT_S):
                return bytes((await device.get_calibration()).source.tobytes())
        except (OSError, *NOT_A_PHONES_ANSWER):
            return None


async def ask(address: Address, wanted: Identity | None) -> Phone:
    """The phone at `address`; if one is `wanted`, no other will do."""
    try:
        address = await address.resolved()
    except OSError as error:
        raise UnreachableError(f"the name {address.host} is unknown") from error
    try:
        async with _Device(address) as device, asyncio.timeout(ANSWER_TIMEOUT_S):
            phone = Phone(address, await device.get_status())
    except (OSError, aiohttp.ClientConnectionError) as error:
        raise UnreachableError("nothing answers") from error
    except NOT_A_PHONES_ANSWER as error:
        raise UnreachableError("what answers is not the Companion app") from error
    if wanted and phone.identity.id != wanted.id:
        raise UnreachableError(
            f"another phone answers, {phone.name}; to use it, start again with --source {address}"
        )
    return phone
