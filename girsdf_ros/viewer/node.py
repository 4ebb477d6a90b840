"""viewer: the live view in a browser."""

import asyncio
import socket
import threading

from aiohttp import web

from girsdf_ros.ros.base_node import GraphNode


class ViewerNode(GraphNode):
    def __init__(self) -> None:
        super().__init__("viewer")
        listener = socket.create_server(("127.0.0.1", self.settings.viewer.port))
        options = {"sock": listener, "handle_signals": False, "print": None}
        options["loop"] = asyncio.new_event_loop()
        threading.Thread(
            target=web.run_app, args=(web.Application(),), kwargs=options, daemon=True
        ).start()
        self.get_logger().info(f"Live view: http://127.0.0.1:{listener.getsockname()[1]}/")


NODE = ViewerNode
