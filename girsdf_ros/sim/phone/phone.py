"""The emulated phone: its servers, and playback from start to end."""

import asyncio
import contextlib
import socket
import struct
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from aiohttp import web
from zeroconf import Error, ServiceInfo
from zeroconf.asyncio import AsyncZeroconf

from girsdf_ros.core.errors import UserError, one_line
from girsdf_ros.core.processes.tasks import first_to_end
from girsdf_ros.sim.phone.faults import Faults
from girsdf_ros.sim.phone.http_api import NAME, HttpApi
from girsdf_ros.sim.phone.player import Player
from girsdf_ros.sim.phone.rtsp import RtspServer
from girsdf_ros.sim.phone.tape import Tape
from girsdf_ros.sim.phone.timeline import Timeline
from girsdf_ros.sources.source import EMULATOR_ID_PREFIX

SERVICE = "_http._tcp.local."
SETTLE_S = 0.3
"""A pause before and after playback, for clients to receive the first report and last packets."""

Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


@dataclass(frozen=True)
class Options:
    host: str = "127.0.0.1"
    port: int = 0
    loop: bool = False
    wait_for_client: bool = False
    announce: bool = False
    device_id: str = ""
    """The device id, after EMULATOR_ID_PREFIX; by default the port."""
    gaze_bytes: int = 9
    advertise_tcp: bool = False
    """Both transports are always served, but Pupil's simple client takes the advertised one."""


class EmulatedPhone:
    """The constructor binds the port, so that a busy port is reported before the slow encoding."""

    def __init__(self, options: Options, faults: Faults) -> None:
        try:
            self._socket = socket.create_server((options.host, options.port))
        except OSError as error:
            raise UserError(
                f"Cannot serve {options.host}:{options.port} ({one_line(error)}); "
                "give an address of this machine, and another --port or 0 for any free one."
            ) from error
        self.host, self.port = self._socket.getsockname()
        self.timeline = Timeline(faults)
        self.first_frame: float | None = None
        """The monotonic time at which the recording's first frame counts as captured."""
        self._options = options

    @property
    def address(self) -> str:
        return f"pupil://{'127.0.0.1' if self.host == '0.0.0.0' else self.host}:{self.port}"

    async def serve(self, tape: Tape, on_ready: Callable[[], object]) -> None:
        """Serves until the recording ends, or for ever if it loops."""
        async with contextlib.AsyncExitStack() as stack:
            stack.callback(self._socket.close)
            stack.callback(tape.close)
            rtsp = RtspServer(self.timeline, tape.parameter_sets, self.host)
            stack.callback(rtsp.close)
            api = HttpApi(
                self.timeline,
                tape.camera,
                EMULATOR_ID_PREFIX + (self._options.device_id or str(self.port)),
                protocol="rtspt" if self._options.advertise_tcp else "rtsp",
                rtsp_port=await self._listen(stack, rtsp.serve),
                echo_port=await self._listen(stack, self._echo_time),
            )
            runner = web.AppRunner(api.application(), access_log=None, shutdown_timeout=0.1)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            await web.SockSite(runner, self._socket).start()
            if self._options.announce:
                await self._announce(stack, api.device_id)
            on_ready()
            await first_to_end(self._play(tape, rtsp), rtsp.keep_reporting())

    async def _play(self, tape: Tape, rtsp: RtspServer) -> None:
        options = self._options
        while options.wait_for_client and not (rtsp.playing("gaze") and rtsp.playing("video")):
            await asyncio.sleep(0.02)
        self.timeline.began = time.monotonic() + SETTLE_S
        early_gaze_s = 0.0 if options.loop else -float(tape.gaze.time.min(initial=0.0))
        self.first_frame = self.timeline.began + early_gaze_s
        player = Player(tape, rtsp, options.loop, options.gaze_bytes)
        await asyncio.gather(player.play(self.first_frame), asyncio.to_thread(tape.encode_rest))
        await asyncio.sleep(SETTLE_S)

    async def _echo_time(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while not self.timeline.has_fault("echo-refused"):
            theirs = await reader.readexactly(8)
            await self.timeline.wait_until_reachable()
            ours = round(self.timeline.unix(time.monotonic()) * 1000)
            writer.write(theirs + struct.pack("!Q", ours))
            await writer.drain()

    async def _announce(self, stack: contextlib.AsyncExitStack, device_id: str) -> None:
        """Announces by mDNS until `stack` unwinds, only on the interface that has our address."""
        if (host := self.host) == "0.0.0.0":
            raise UserError(
                "--announce needs one address to announce; give this machine's as --host."
            )
        zeroconf = await stack.enter_async_context(AsyncZeroconf(interfaces=[host]))
        try:
            name, server = f"PI monitor:{NAME}:{device_id}.{SERVICE}", f"{device_id}.local."
            service = ServiceInfo(SERVICE, name, self.port, parsed_addresses=[host], server=server)
            await zeroconf.async_register_service(service)
        except Error as error:
            raise UserError(
                f"Cannot announce {device_id} ({one_line(error)}); give another --device-id."
            ) from error

    async def _listen(self, stack: contextlib.AsyncExitStack, handler: Handler) -> int:
        """Serves a free TCP port until `stack` unwinds. An error closes only that connection."""

        async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            endings = OSError, EOFError, ValueError, asyncio.LimitOverrunError
            # asyncio may print a traceback for a handler that ends cancelled.
            with contextlib.closing(writer), contextlib.suppress(asyncio.CancelledError, *endings):
                await handler(reader, writer)

        server = await asyncio.start_server(serve, self.host, 0)
        stack.callback(server.close)
        return server.sockets[0].getsockname()[1]
