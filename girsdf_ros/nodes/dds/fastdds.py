"""Chooses Fast DDS's profiles: the XML that says how a DDS participant reaches the others."""

import ctypes
import os
import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from girsdf_ros.core.files.paths import share_folder

PICTURE_NODES = {"eye_tracker", "viewer"}
"""The nodes whose images need the large shared-memory segment."""
LARGE_SEGMENT, SMALL_SEGMENT = "fastdds.xml", "fastdds_discovery.xml"
OVERLAY_SEGMENT_BYTES = 6 * 2**20
"""Enough for the viewer's pictures, and lets a whole graph fit in Docker's usual 64 MB."""
FACTORY = "_ZN8eprosima7fastdds3dds24DomainParticipantFactory"
"""The mangled name of the C++ class. The symbols are the same in Fast DDS 2 and 3."""


def use_large_segment() -> None:
    use_profile(LARGE_SEGMENT)


def use_profile(name: str) -> None:
    """Call before ROS starts. A Fast DDS profile that the user has set takes precedence."""
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(_file(name)))


def switch_to_private_profile(nodes: Sequence[str]) -> bool:
    """Binds this process's later participants to loopback. False if that could not be done.

    ROS gives every participant the profile that Fast DDS read for the first one, and has no call
    to change it. So this calls Fast DDS's own public C++ functions, once the first one exists.
    """
    xml = _private_profile(nodes).encode()
    loaded = re.search(r"/.*/libfast(rtps|dds)\.so.*", Path("/proc/self/maps").read_text())
    if not loaded:
        return False
    try:
        library = ctypes.CDLL(loaded[0])
        get_factory = library[f"{FACTORY}12get_instanceEv"]
        load_profiles = library[f"{FACTORY}24load_XML_profiles_stringEPKcm"]
        set_default = library[
            f"{FACTORY}27set_default_participant_qosERKNS1_20DomainParticipantQosE"
        ]
        # Given this object, Fast DDS takes the default profile that was loaded last.
        from_xml = ctypes.c_char.in_dll(
            library, "_ZN8eprosima7fastdds3dds23PARTICIPANT_QOS_DEFAULTE"
        )
    except (OSError, AttributeError, ValueError):
        return False
    get_factory.restype = ctypes.c_void_p
    factory = ctypes.c_void_p(get_factory())
    error = load_profiles(factory, xml, ctypes.c_size_t(len(xml)))
    return not (error or set_default(factory, ctypes.byref(from_xml)))


def _private_profile(nodes: Sequence[str]) -> str:
    model = _file(LARGE_SEGMENT if "eye_tracker" in nodes else SMALL_SEGMENT).read_text()
    (memory,) = re.findall(r"<type>SHM</type>(.*?)</transport_descriptor>", model, re.DOTALL)
    if "viewer" in nodes and "eye_tracker" not in nodes:
        memory = re.sub(r"(?<=<segment_size>)\d+", str(OVERLAY_SEGMENT_BYTES), memory)
    return Template(_file("fastdds_private.xml").read_text()).substitute(memory=memory)


def _file(name: str) -> Path:
    return share_folder() / "config" / name
