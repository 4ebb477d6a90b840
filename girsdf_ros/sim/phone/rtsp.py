"""The phone's RTSP server: a session for each client and stream, over UDP or interleaved TCP."""

import asyncio
import base64
import contextlib
import random
import re
import socket
import struct
import time

from girsdf_ros.sim.phone import rtp
from girsdf_ros.sim.phone.timeline import RTP_RATE_HZ, Timeline

REPORT_PERIOD_S = 1.0
LARGEST_BACKLOG = 2**21
"""Bytes waiting for a TCP client, beyond which its packets are dropped."""
STRAY_REPLY = b"RTSP/1.0 400 Bad Request\r\n\r\n"
"""A corrupt TCP stream has this in the middle of its packets."""


class RtspServer:
    def __init__(self, timeline: Timeline, parameter_sets: list[bytes], host: str) -> None:
        self.timeline = timeline
        self.sessions: list[Session] = []
        self.sockets = [socket.socket(type=socket.SOCK_DGRAM) for _ in ("RTP", "RTCP")]
        for udp in self.sockets:
            udp.bind((host, 0))
            udp.setblocking(False)
        sets = ",".join(base64.b64encode(unit).decode() for unit in parameter_sets)
        kind = rtp.PAYLOAD_TYPE
        head = f"v=0\r\no=- 0 0 IN IP4 {host}\r\ns=girsdf emulator\r\nt=0 0\r\n"
        self.descriptions = {
            "gaze": f"{head}m=application 0 RTP/AVP {kind}\r\n"
            f"a=rtpmap:{kind} com.pupillabs.gaze1/{RTP_RATE_HZ}\r\n",
            "video": f"{head}m=video 0 RTP/AVP {kind}\r\na=rtpmap:{kind} H264/{RTP_RATE_HZ}\r\n"
            f"a=fmtp:{kind} packetization-mode=1;sprop-parameter-sets={sets}\r\n",
        }

    def playing(self, stream: str) -> list["Session"]:
        return [each for each in self.sessions if each.playing and each.stream == stream]

    async def serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        session = Session(self, writer)
        self.sessions.append(session)
        try:
            while True:
                method, url, headers = await _read_request(reader)
                await self.timeline.wait_until_reachable()
                session.answer(method, url, headers)
        finally:
            self.sessions.remove(session)

    async def keep_reporting(self) -> None:
        while True:
            for session in self.sessions:
                session.report_if_due()
            await asyncio.sleep(0.1)

    def close(self) -> None:
        for udp in self.sockets:
            udp.close()


class Session:
    def __init__(self, server: RtspServer, writer: asyncio.StreamWriter) -> None:
        self.stream = ""
        self.playing = False
        self._server, self._timeline, self._writer = server, server.timeline, writer
        self._random = random.Random(0)
        self._source = random.getrandbits(32)
        self._interleaved = False
        self._targets: tuple[int, ...] = ()
        """For RTP and RTCP, the client's port or the interleaved channel."""
        self._packets = self._octets = 0
        self._report_due = 0.0

    def answer(self, method: str, url: str, headers: dict[str, str]) -> None:
        status, lines, body = "200 OK", [f"CSeq: {headers.get('cseq', 0)}"], ""
        if camera := re.search(r"camera=(gaze|world)\b", url):
            self.stream = "gaze" if camera[1] == "gaze" else "video"
        if method == "OPTIONS":
            lines.append("Public: OPTIONS, DESCRIBE, SETUP, PLAY, GET_PARAMETER, TEARDOWN")
        elif not self.stream or self._detached():
            status = "404 Not Found"
        elif method == "DESCRIBE":
            lines.append("Content-Type: application/sdp")
            body = self._server.descriptions[self.stream]
        elif method == "SETUP":
            if transport := self._set_up(headers.get("transport", "")):
                lines += [f"Transport: {transport}", f"Session: {self._source};timeout=60"]
            else:
                status = "461 Unsupported Transport"
        elif method == "PLAY":
            self.playing = bool(self._targets) and not self._has_fault("refused")
            status = status if self.playing else "500 Internal Server Error"
        elif method == "TEARDOWN":
            self.playing = False
        elif method != "GET_PARAMETER":
            status = "501 Not Implemented"
        reply = [f"RTSP/1.0 {status}", *lines, f"Content-Length: {len(body)}", "", body]
        self._writer.write("\r\n".join(reply).encode())
        # Pupil's client discards whatever comes before the first report.
        self.report_if_due()

    def send(self, captured: float, payloads: list[bytes], key: bool = True) -> None:
        """A new client is sent nothing until `key` is true, as it is for a key frame."""
        if self._has_fault("refused"):
            self._writer.close()
        if self._has_fault("silent") or self._detached() or not (key or self._packets):
            return
        stamp, corrupt = self._timeline.rtp(captured), self._has_fault("corrupt")
        for number, payload in enumerate(payloads, 1):
            if corrupt:
                payload = self._random.randbytes(len(payload) + 1)
            packet = rtp.packet(
                self._source, self._packets, stamp, payload, number == len(payloads)
            )
            self._packets += 1
            self._octets += len(payload)
            if self._random.random() >= self._timeline.faults.packet_loss:
                self._transmit(0, packet, STRAY_REPLY if corrupt else b"")

    def report_if_due(self) -> None:
        now, timeline = time.monotonic(), self._timeline
        if self.playing and now >= self._report_due and not timeline.has_fault("reports-missing"):
            self._report_due = now + REPORT_PERIOD_S
            times = timeline.unix(now), timeline.rtp(now)
            self._transmit(1, rtp.sender_report(self._source, *times, self._packets, self._octets))

    def _set_up(self, transport: str) -> str | None:
        if not (wanted := re.search(r"(interleaved|client_port)=(\d+)-(\d+)", transport)):
            return None
        self._interleaved = wanted[1] == "interleaved"
        targets = int(wanted[2]), int(wanted[3])
        if max(targets) >= (2**8 if self._interleaved else 2**16):
            return None
        self._targets = targets
        if self._interleaved:
            return f"RTP/AVP/TCP;unicast;{wanted[0]}"
        ports = "-".join(str(udp.getsockname()[1]) for udp in self._server.sockets)
        return f"RTP/AVP;unicast;{wanted[0]};server_port={ports}"

    def _transmit(self, channel: int, packet: bytes, inserted: bytes = b"") -> None:
        if self._timeline.has_fault("dropout") or self._writer.is_closing():
            return
        if not self._interleaved:
            client = self._writer.get_extra_info("peername")[0], self._targets[channel]
            with contextlib.suppress(OSError):  # A failed send is just a lost packet.
                self._server.sockets[channel].sendto(packet, client)
        elif self._writer.transport.get_write_buffer_size() < LARGEST_BACKLOG:
            head = struct.pack("!cBH", b"$", self._targets[channel], len(packet))
            self._writer.write(head + packet[:12] + inserted + packet[12:])

    def _has_fault(self, fault: str) -> bool:
        return self._timeline.has_fault(f"{self.stream}-{fault}")

    def _detached(self) -> bool:
        return self.stream == "video" and self._timeline.has_fault("camera-detached")


async def _read_request(reader: asyncio.StreamReader) -> tuple[str, str, dict[str, str]]:
    while (start := await reader.readexactly(1)) == b"$":  # A receiver report.
        _, size = struct.unpack("!BH", await reader.readexactly(3))
        await reader.readexactly(size)
    first, *lines = (start + await reader.readuntil(b"\r\n\r\n")).decode().strip().splitlines()
    method, url, _ = first.split()
    headers = {name.lower(): value.strip() for name, value in (n.split(":", 1) for n in lines)}
    await reader.readexactly(int(headers.get("content-length", 0)))
    return method, url, headers
