"""Lays one clip out in each recording format. Pictures are copied, never encoded twice."""

import io
import json
from dataclasses import dataclass, replace
from fractions import Fraction

import av
import numpy as np
from av.bitstream import BitStreamFilterContext

from girsdf_ros.core.camera import Camera, read_neon_calibration

START_NS = 1_700_000_000_123_456_789
SECTION = "0a1b2c3d-0000-4000-8000-000000000000"


@dataclass(frozen=True)
class Clip:
    pictures: list[bytes]
    """H.264 in Annex B form without B-frames, an item a frame."""
    frame_ns: np.ndarray
    gaze_ns: np.ndarray
    xy: np.ndarray
    worn: np.ndarray
    camera: Camera

    def seconds(self, stamps):
        return (stamps - self.frame_ns[0]) / 1e9

    def tracked_xy(self):
        return np.where(self.worn[:, None], self.xy, np.nan)

    def later(self, seconds):
        shift = round(seconds * 1e9)
        return replace(self, frame_ns=self.frame_ns + shift, gaze_ns=self.gaze_ns + shift)


def encode(images):
    codec = av.CodecContext.create("libx264", "w")
    codec.height, codec.width = images[0].shape[:2]
    codec.pix_fmt, codec.time_base = "yuv420p", Fraction(1, 30)
    codec.options = {"preset": "ultrafast", "tune": "zerolatency", "g": "15"}
    frames = [av.VideoFrame.from_ndarray(image, format="rgb24") for image in images]
    return [bytes(packet) for frame in [*frames, None] for packet in codec.encode(frame)]


def drawn_clip(frames=30, width=320, height=240):
    """A square that moves a little each frame, and 200 Hz gaze that is off for ten samples."""
    images = np.zeros((frames, height, width, 3), np.uint8)
    images[..., 1] = np.linspace(0, 255, width)
    for index, image in enumerate(images):
        left = 4 * index % (width - 40)
        image[40:80, left : left + 40] = 255
    samples = np.arange(frames * 200 // 30)
    xy = np.column_stack([width / 2 + 30 * np.sin(samples / 20), height / 4 + samples % 7])
    return Clip(
        encode(images),
        START_NS + np.arange(frames) * 33_333_000,
        START_NS + 1_000_000 + samples * 5_001_000,
        xy.astype(np.float32),
        (samples < 20) | (samples >= 30),
        Camera(width, height, 200.0, 201.0, width / 2 + 3, height / 2 - 2, (-0.1, 0.1, *[0.0] * 6)),
    )


def neon_clip(folder):
    """The first part of a real native Neon recording, read without our readers."""
    with av.open(folder / "Neon Scene Camera v1 ps1.mp4") as container:
        stream = container.streams.video[0]
        annex_b = BitStreamFilterContext("h264_mp4toannexb", stream)
        packets = (packet for packet in container.demux(stream) if packet.size)
        pictures = [bytes(out) for packet in packets for out in annex_b.filter(packet)]
    frame_ns = np.fromfile(folder / "Neon Scene Camera v1 ps1.time", "<i8")
    gaze_ns = np.fromfile(folder / "gaze_200hz.time", "<i8")
    count = gaze_ns.searchsorted(frame_ns[-1], side="right")
    return Clip(
        pictures,
        frame_ns,
        gaze_ns[:count],
        np.fromfile(folder / "gaze_200hz.raw", "<f4").reshape(-1, 2)[:count],
        np.fromfile(folder / "worn_200hz.raw", "u1")[:count] != 0,
        read_neon_calibration(folder / "calibration.bin"),
    )


def write_video(path, pictures, seconds, options=None, first_packet=None):
    """`first_packet`, if given, is put before the pictures as a frame of its own."""
    tick = Fraction(1, 1_000_000)
    with (
        av.open(io.BytesIO(b"".join(pictures[:2])), format="h264") as template,
        av.open(path, "w", options={"movie_timescale": "1000000", **(options or {})}) as out,
    ):
        stream = out.add_stream_from_template(template.streams.video[0])
        stream.time_base = tick
        data = [first_packet, *pictures] if first_packet else pictures
        for picture, time in zip(data, seconds, strict=True):
            packet = av.Packet(picture)
            packet.stream, packet.time_base = stream, tick
            packet.pts = packet.dts = round(time / tick)
            packet.duration = 10_000
            packet.is_keyframe = b"\0\0\1\x65" in picture[:2000]
            out.mux(packet)


def write_table(path, header, *columns):
    rows = zip(*(np.asarray(column).tolist() for column in columns), strict=True)
    lines = (",".join("" if cell != cell else str(cell) for cell in row) for row in rows)
    path.write_text("\n".join([header, *lines, ""]))


def _matrix(camera):
    return [[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]]


def scene_camera_json(camera):
    return json.dumps({"camera_matrix": _matrix(camera), "dist_coefs": [camera.distortion]})


def calibration_bin(camera):
    numbers = np.append(_matrix(camera), camera.distortion).astype("<f8")
    return (b"\x01123456" + numbers.tobytes()).ljust(803, b"\0")


def _begin(clip, folder):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "scene_camera.json").write_text(scene_camera_json(clip.camera))


def _native(clip, folder, scene, part):
    _begin(clip, folder)
    write_video(folder / f"{scene} v1 ps{part}.mp4", clip.pictures, clip.seconds(clip.frame_ns))
    clip.frame_ns.astype("<i8").tofile(folder / f"{scene} v1 ps{part}.time")
    clip.gaze_ns.astype("<i8").tofile(folder / f"gaze ps{part}.time")
    clip.xy.astype("<f4").tofile(folder / f"gaze ps{part}.raw")
    (clip.worn * 255).astype("u1").tofile(folder / f"worn ps{part}.raw")
    if part == 1:
        (folder / "info.json").write_text(json.dumps({"start_time": int(clip.frame_ns[0]) - 10**9}))
    return folder


def native_invisible(clip, folder, part=1):
    return _native(clip, folder, "PI world", part)


def native_neon(clip, folder, part=1):
    _native(clip, folder, "Neon Scene Camera", part)
    if (clip.camera.width, clip.camera.height) == (1600, 1200):
        (folder / "scene_camera.json").unlink()
        (folder / "calibration.bin").write_bytes(calibration_bin(clip.camera))
    return folder


def cloud(clip, folder, gray_frames=4):
    _begin(clip, folder)
    gray = np.full((clip.camera.height, clip.camera.width, 3), 128, np.uint8)
    pictures = (encode([gray] * gray_frames) if gray_frames else []) + clip.pictures
    stamps = np.append(clip.frame_ns[0] - np.arange(gray_frames, 0, -1) * 50_000_000, clip.frame_ns)
    seconds = (stamps - stamps[0]) / 1e9
    write_video(folder / f"{SECTION[:8]}_0.0-{seconds[-1]:.3f}.mp4", pictures, seconds)
    ids = "section id,recording id,timestamp [ns]"
    write_table(folder / "world_timestamps.csv", ids, *[[SECTION] * len(stamps)] * 2, stamps)
    sections, empty = [SECTION] * len(clip.xy), [""] * len(clip.xy)
    write_table(
        folder / "gaze.csv",
        f"{ids},gaze x [px],gaze y [px],worn,fixation id,blink id",
        *(sections, sections, clip.gaze_ns, *clip.xy.T, clip.worn * 1.0, empty, empty),
    )
    return folder


def player_folder(clip, folder):
    """What Pupil Player makes of an Invisible's folder, less the files that only Player reads."""
    native_invisible(clip, folder)
    info = (folder / "info.json").rename(folder / "info.invisible.json")
    (folder / "info.player.json").write_text("{}")
    for suffix in (".mp4", ".time"):
        (folder / f"PI world v1 ps1{suffix}").rename(folder / f"world{suffix}")
    start = json.loads(info.read_text())["start_time"]
    np.save(folder / "world_timestamps.npy", (clip.frame_ns - start) * 1e-9)
    return folder


def player_export(clip, folder):
    _begin(clip, folder)
    frame_s, gaze_s = clip.seconds(clip.frame_ns), clip.seconds(clip.gaze_ns)
    write_video(folder / "world.mp4", clip.pictures, frame_s)
    header = "# timestamps [seconds],pts"
    write_table(folder / "world_timestamps.csv", header, frame_s + 65, range(len(frame_s)))
    x, y = (clip.xy.astype(float) / (clip.camera.width, clip.camera.height)).T
    write_table(
        folder / "gaze_positions.csv",
        "gaze_timestamp,world_index,confidence,norm_pos_x,norm_pos_y,base_data",
        *(gaze_s + 65, frame_s.searchsorted(gaze_s), clip.worn * 1.0, x, 1 - y, [""] * len(x)),
    )
    return folder


def plain(clip, folder):
    _begin(clip, folder)
    write_video(folder / "scene.mp4", clip.pictures, clip.seconds(clip.frame_ns))
    write_table(folder / "gaze.csv", "time,x,y", clip.seconds(clip.gaze_ns), *clip.tracked_xy().T)
    return folder


def plain_without_video(clip, folder):
    """The clip's gaze over two boxes, one in each half of the scene."""
    folder.mkdir(parents=True, exist_ok=True)
    width, height = clip.camera.width, clip.camera.height
    write_table(folder / "gaze.csv", "time,x,y", clip.seconds(clip.gaze_ns), *clip.tracked_xy().T)
    (folder / "recording.json").write_text(json.dumps({"width": width, "height": height}))
    (folder / "objects.csv").write_text(
        "time,object_id,label,x0,y0,x1,y1\n"
        f"0,0,cup,0,0,{width // 2},{height}\n0,1,bottle,{width // 2},0,{width},{height}\n"
    )
    return folder


LAYOUTS = (native_invisible, native_neon, cloud, player_folder, player_export, plain)
