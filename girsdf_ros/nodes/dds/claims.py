"""Each launcher claims the nodes that it runs in a namespace. Overlapping claims conflict."""

import re
import secrets
import time
from collections.abc import Iterable
from dataclasses import dataclass

from girsdf_ros.core.errors import UserError
from girsdf_ros.nodes.graph import NODE_INPUTS

CLAIM = "GIRSDF_CLAIM"
"""Holds the launcher's claim, in the environment of each of its nodes."""
REFUSED = 75
"""A node's exit status for `SecondGraphError`, which its launcher then reports once for all."""


class SecondGraphError(UserError):
    def __init__(self) -> None:
        super().__init__(
            "Another graph is running in this ROS namespace, on this machine or another; stop it, "
            "or give this one its own with --namespace NAME (namespace:=NAME)."
        )


@dataclass(frozen=True)
class Claim:
    launch: str
    """The id of one run of a launcher, which restarted nodes keep. Earlier runs sort first."""
    nodes: frozenset[str]
    running: bool = False
    """False while it is still looking for other claims, and has published nothing."""

    @classmethod
    def new(cls, nodes: Iterable[str]) -> "Claim":
        return cls(f"{time.time_ns():016x}{secrets.token_hex(2)}", frozenset(nodes))

    @property
    def text(self) -> str:
        """Short and plain enough to be in the name of a ROS node or of a socket."""
        bits = "".join(str(int(node in self.nodes)) for node in NODE_INPUTS)
        return f"graph_{self.launch}_{bits}_{'running' if self.running else 'starting'}"

    def rivals(self, claims: Iterable["Claim"]) -> list["Claim"]:
        return [each for each in claims if each.launch != self.launch and each.nodes & self.nodes]


def claims_in(text: str) -> set[Claim]:
    return {
        Claim(
            launch,
            frozenset(node for node, bit in zip(NODE_INPUTS, bits, strict=False) if bit == "1"),
            state == "running",
        )
        for launch, bits, state in re.findall(r"graph_([0-9a-f]+)_([01]+)_(running|starting)", text)
    }
