"""The bytes of RTP packets, their payloads and RTCP sender reports (RFC 3550 and 6184)."""

import math
import struct
from collections.abc import Iterator

PAYLOAD_TYPE = 96
LARGEST_PAYLOAD = 1400
NTP_TO_UNIX_S = 2_208_988_800
FU_A = 28
GAZE_SIZES = (9, 17, 25, 65, 89, 105)

DELIMITER = b"\x09\xf0" + bytes(4)
"""An access unit delimiter: tells a decoder that the picture before it is whole."""


def packet(source: int, sequence: int, stamp: int, payload: bytes, last: bool) -> bytes:
    kind = PAYLOAD_TYPE | last << 7
    return struct.pack("!BBHII", 0x80, kind, sequence % 2**16, stamp, source) + payload


def sender_report(source: int, unix: float, stamp: int, packets: int, octets: int) -> bytes:
    ntp = int((unix + NTP_TO_UNIX_S) * 2**32) % 2**64
    counts = packets % 2**32, octets % 2**32
    return struct.pack("!BBHIQIII", 0x80, 200, 6, source, ntp, stamp, *counts)


def video_payloads(units: list[bytes]) -> Iterator[bytes]:
    for unit in units:
        if len(unit) <= LARGEST_PAYLOAD:
            yield unit
            continue
        step = LARGEST_PAYLOAD - 2
        for start in range(1, len(unit), step):
            edges = (start == 1) << 7 | (start + step >= len(unit)) << 6
            yield bytes([unit[0] & 0xE0 | FU_A, edges | unit[0] & 0x1F]) + unit[start:][:step]


def gaze_payload(x: float, y: float, worn: bool, size: int) -> bytes:
    """The protocol can mark lost gaze only as "not worn". The eye state's fields stay zero."""
    if not math.isfinite(x + y):
        x, y, worn = 0.0, 0.0, False
    each_eye = {17: 1, 25: 2, 105: 2}.get(size, 0) * struct.pack("!ff", x, y)
    return struct.pack("!ffB", x, y, 255 * worn).ljust(size - len(each_eye), b"\0") + each_eye
