"""Makes the emulator discoverable by mDNS, as a phone is."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from zeroconf import Error, ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.sim.phone.http_api import NAME

SERVICE = "_http._tcp.local."


@asynccontextmanager
async def announced(device_id: str, host: str, port: int) -> AsyncIterator[None]:
    """Announces on the interface that has the address `host`, and on no other."""
    if host == "0.0.0.0":
        raise UserError("--announce needs one address to announce; give this machine's as --host.")
    async with AsyncZeroconf(interfaces=[host]) as zeroconf:
        try:
            name, server = f"PI monitor:{NAME}:{device_id}.{SERVICE}", f"{device_id}.local."
            service = ServiceInfo(SERVICE, name, port, parsed_addresses=[host], server=server)
            await zeroconf.async_register_service(service)
        except Error as error:
            raise UserError(
                f"Cannot announce {device_id} ({one_line(error)}); give another --device-id."
            ) from error
        yield
