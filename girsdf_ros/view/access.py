"""Who may see the live view: it shows a person's camera, and its button stops an arm."""

import errno
import ipaddress
import secrets
import socket
from urllib.parse import urlsplit

from girsdf_ros.core.errors import UserError, one_line

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Access:
    """Opens the port, and decides which requests are allowed."""

    def __init__(self, address: str, port: int) -> None:
        address = address.strip().strip("[]")
        self.listener = _listen(address, port)
        host, port = self.listener.getsockname()[:2]
        bound = ipaddress.ip_address(host)
        self._token = "" if bound.is_loopback else secrets.token_urlsafe(18)
        own_name = socket.gethostname().lower()
        self._names = {"localhost", address.lower()}
        if self._token:
            self._names |= {own_name, f"{own_name}.local"}
        shown = own_name if bound.is_unspecified else f"[{host}]" if bound.version == 6 else host
        self.url = f"http://{shown}:{port}/" + (f"?token={self._token}" if self._token else "")

    def refusal(self, host: str, origin: str | None, token: str | None) -> str:
        """Empty if the request may pass. `token` is None for a file that holds nothing private."""
        if not self._is_ours(host):
            return "Open the live view at the address that the viewer printed, or by IP address."
        # Browsers send an Origin with each WebSocket and POST. Other programs send none.
        if origin is not None and origin not in (f"http://{host}", f"https://{host}"):
            return "Other pages may not use the live view."
        needed = self._token and token is not None
        if needed and not secrets.compare_digest(ascii(token), ascii(self._token)):
            return "The token is missing or old. Open the whole address that the viewer printed."
        return ""

    def _is_ours(self, host: str) -> bool:
        """Guards against DNS rebinding, which needs a host name and so cannot use an IP address.
        Any port is accepted, since a tunnel changes it."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False


def _listen(address: str, port: int) -> socket.socket:
    try:
        # Never AI_PASSIVE: an empty address must not mean every interface.
        family, *_, where = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        return socket.create_server(where, family=family)
    except (OSError, UnicodeError) as error:
        # No other port is tried: whoever opened the usual one would stop another graph's arm.
        if getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
            raise UserError(
                f"The live view's port, {port}, is in use or not allowed; another graph may have "
                "it. Choose another, or any free one with --set viewer.port=0."
            ) from error
        raise UserError(
            f"The live view cannot listen on {address!r} ({one_line(error)}); set viewer.address "
            "to one of this machine's, such as 127.0.0.1."
        ) from error
