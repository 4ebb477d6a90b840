"""The phone's HTTP API: its status, the WebSocket that pushes it, and a Neon's calibration."""

import asyncio
import contextlib
import struct
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from girsdf_ros.core.camera import NEON, NEON_CALIBRATION_BYTES, RATIONAL, Camera
from girsdf_ros.sim.phone.timeline import Timeline

NAME = "girsdf emulator"


@dataclass(frozen=True)
class HttpApi:
    timeline: Timeline
    camera: Camera
    device_id: str
    protocol: str
    rtsp_port: int
    echo_port: int

    def application(self) -> web.Application:
        application = web.Application()
        application.router.add_get("/api/status", self._status)
        application.router.add_get("/calibration.bin", self._calibration)
        application.router.add_route("*", "/{rest:.*}", self._not_served)
        return application

    @property
    def _neon(self) -> bool:
        return (self.camera.width, self.camera.height) == (NEON.width, NEON.height)

    def _components(self, ip: str) -> list[dict[str, Any]]:
        phone = {
            "battery_level": 100,
            "battery_state": "OK",
            "device_id": self.device_id,
            "device_name": NAME,
            "ip": ip,
            "memory": 2**36,
            "memory_state": "OK",
            "time_echo_port": self.echo_port,
        }
        attached = {"gaze": True, "world": not self.timeline.has_fault("camera-detached")}
        sensors = [
            {
                "sensor": sensor,
                "conn_type": "DIRECT",
                "connected": connected,
                "protocol": self.protocol,
                "ip": ip,
                "port": self.rtsp_port,
                "params": f"camera={sensor}",
                "stream_error": False,
            }
            for sensor, connected in attached.items()
        ]
        return [
            {"model": "Phone", "data": phone},
            {"model": "Hardware", "data": {"version": "2.0" if self._neon else "1.0"}},
            *({"model": "Sensor", "data": sensor} for sensor in sensors),
        ]

    async def _status(self, request: web.Request) -> web.StreamResponse:
        ip = request.get_extra_info("sockname", ("",))[0]
        await self.timeline.wait_until_reachable()
        websocket = web.WebSocketResponse()
        if not websocket.can_prepare(request):
            return web.json_response({"message": "Success", "result": self._components(ip)})
        pushed: list[dict[str, Any]] = []
        with contextlib.suppress(ConnectionError):
            await websocket.prepare(request)
            while not websocket.closed:
                await self.timeline.wait_until_reachable()
                components = self._components(ip)
                for component in components:
                    if component not in pushed:
                        await websocket.send_json(component)
                pushed = components
                with contextlib.suppress(asyncio.TimeoutError):
                    await websocket.receive(timeout=0.1)
        return websocket

    async def _calibration(self, request: web.Request) -> web.Response:
        await self.timeline.wait_until_reachable()
        camera = self.camera
        # calibration.bin can hold only the rational lens model.
        fits = camera.model == RATIONAL and camera.modelled
        if not (self._neon and fits):
            return await self._not_served(request)
        matrix = camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1
        scene = struct.pack("<B6s17d", 1, b"000000", *matrix, *camera.distortion)
        return web.Response(body=scene.ljust(NEON_CALIBRATION_BYTES, b"\0"))

    async def _not_served(self, request: web.Request) -> web.Response:
        return web.json_response({"message": "The emulator does not serve this."}, status=404)
