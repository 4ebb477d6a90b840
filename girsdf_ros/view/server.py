"""Serves the live view, on a thread of its own.

GET /live   a WebSocket. Each message from the page is answered with the state as JSON, after a JPEG
            if the message was `picture` and there is a new one. Nothing is sent unasked, so no
            queue can grow behind a slow viewer.
POST /stop  on a connection of its own, so that it never waits behind a picture. The stop is
            repeated until the arm confirms it. The answer holds the arm's state as heard after the
            stop, or null.
"""

import asyncio
import contextlib
import logging
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from aiohttp import WSMsgType, web
from aiohttp.http import HttpProcessingError
from aiohttp.typedefs import Handler

from girsdf_ros.arm.limits import STOP_REPEAT_S
from girsdf_ros.core.files.paths import share_folder
from girsdf_ros.sources.bags.images import to_jpeg
from girsdf_ros.view.access import HEADERS, Access
from girsdf_ros.view.board import Board, Snapshot

PERIOD_S = 1 / 15
PICTURE_SIDE_PX = 800
VIEWER_TIMEOUT_S = 15.0
CONFIRM_TIMEOUT_S = 1.0
AT_REST = ("stopped", "no arm")


class Server:
    def __init__(self, access: Access, board: Board, send_stop: Callable[[], None]) -> None:
        self.viewers = 0
        self._access, self._board, self._send_stop = access, board, send_stop
        self._folder = share_folder() / "resource" / "view"
        self._painter = ThreadPoolExecutor(1, "picture")
        self._picture: tuple[float, float, asyncio.Future[bytes]] | None = None
        self._pressed_at = -math.inf
        self._stopping: Future[None] | None = None
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(
            target=self._loop.run_until_complete, args=[self._serve()], name="view", daemon=True
        )
        self._thread.start()

    def stop_arm(self) -> Future[None]:
        """From any thread. The future is done once the arm has confirmed the stop."""
        self._pressed_at = time.monotonic()
        self._send_stop()
        if not self._stopping or self._stopping.done():
            self._stopping = asyncio.run_coroutine_threadsafe(self._repeat_stop(), self._loop)
        return self._stopping

    async def _repeat_stop(self) -> None:
        """DDS takes up to 3 s to resend a lost message, and sends none to a node found later."""
        await asyncio.sleep(STOP_REPEAT_S)
        while not ((heard := self._arm_since_press()) and heard["state"] in AT_REST):
            self._send_stop()
            await asyncio.sleep(STOP_REPEAT_S)

    def _arm_since_press(self) -> dict[str, Any] | None:
        arm = self._board.arm
        return arm.fields if arm and arm.at > self._pressed_at else None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()
        self._painter.shutdown()
        self._loop.close()

    async def _serve(self) -> None:
        # A port scanner's malformed requests would fill the terminal with tracebacks.
        logging.getLogger("aiohttp.server").addFilter(_is_our_fault)

        @web.middleware
        async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
            public = request.match_info.route.name == "file"
            token = None if public else request.query.get("token", "")
            host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
            if refusal := self._access.refusal(host, origin, token):
                raise web.HTTPForbidden(text=refusal)
            return await handler(request)

        app = web.Application(middlewares=[guard])
        app.on_response_prepare.append(_add_headers)
        app.router.add_get("/", self._file)
        app.router.add_get(r"/{name:[a-z]+\.(?:js|css|svg)}", self._file, name="file")
        app.router.add_get("/live", self._live)
        app.router.add_post("/stop", self._stop)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        await web.SockSite(runner, self._access.listener).start()
        await self._closing.wait()
        if self._stopping:
            self._stopping.cancel()
        await runner.cleanup()

    async def _file(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(self._folder / request.match_info.get("name", "index.html"))

    async def _stop(self, _: web.Request) -> web.Response:
        await asyncio.wait([asyncio.wrap_future(self.stop_arm())], timeout=CONFIRM_TIMEOUT_S)
        return web.json_response({"arm": self._arm_since_press()})

    async def _live(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(compress=False, max_msg_size=256)
        await socket.prepare(request)
        self.viewers += 1
        try:
            with contextlib.suppress(TimeoutError, ConnectionError):
                await self._answer(socket)
        finally:
            self.viewers -= 1
            if not self.viewers:
                self._picture = None
        return socket

    async def _answer(self, socket: web.WebSocketResponse) -> None:
        since, shown = -math.inf, math.nan
        while True:
            async with asyncio.timeout(VIEWER_TIMEOUT_S):
                asked = await socket.receive()
                if asked.type != WSMsgType.TEXT:
                    return
                # All viewers are answered on the same tick, so that they share each picture.
                await asyncio.sleep(-time.monotonic() % PERIOD_S)
                if asked.data == "picture" and (picture := self._newest()) and picture[0] != shown:
                    shown = picture[0]
                    await socket.send_bytes(await asyncio.shield(picture[1]))
                state, since = self._board.state(since)
                await socket.send_json(state)

    def _newest(self) -> tuple[float, asyncio.Future[bytes]] | None:
        """A frame's stamp and its JPEG, which is drawn once however many ask."""
        if not (snapshot := self._board.snapshot()):
            return None
        last, now = self._picture, time.monotonic()
        if not last or (
            last[0] != snapshot.time and last[2].done() and now - last[1] > PERIOD_S / 2
        ):
            drawing = self._loop.run_in_executor(self._painter, _jpeg, snapshot)
            last = self._picture = snapshot.time, now, drawing
        return last[0], last[2]


def _jpeg(snapshot: Snapshot) -> bytes:
    return to_jpeg(snapshot.draw(PICTURE_SIDE_PX)).tobytes()


async def _add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _is_our_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError))
