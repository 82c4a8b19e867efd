"""What a page may load: nothing, but from the hosts that the user allows.

A frame inherits the page's policy and cannot shed it. `frame-src` also stops it from navigating.
"""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from tavkit.base.errors import TavError

_HOST = r"\*|(?:\*\.)?[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::[0-9]{1,5})?"
_LOCAL = {
    "script-src": "'unsafe-inline' 'unsafe-eval' data: blob:",
    "style-src": "'unsafe-inline' data: blob:",
    **dict.fromkeys(("img-src", "media-src", "font-src", "connect-src"), "data: blob:"),
}


class Network:
    def __init__(self, hosts: Sequence[str] = ()) -> None:
        self.hosts = [re.sub("^https?://|/$", "", host.lower()) for host in hosts]
        for host in self.hosts:
            if not re.fullmatch(_HOST, host):
                hint = "Write it like example.org, *.example.org or localhost:5500"
                raise TavError(f"{host!r:.60} is not a host", hint=hint)

    def policy(self) -> str:
        """The page's Content Security Policy."""
        web = "".join(
            " http: https:" if host == "*" else f" http://{host} https://{host}"
            for host in self.hosts
        )
        closed = [f"{name} 'none'" for name in ("default-src", "frame-src", "form-action")]
        return "; ".join(closed + [f"{name} {local}{web}" for name, local in _LOCAL.items()])

    def allows(self, address: str) -> bool:
        found = re.match("https?://([^/?#]+)", address.lower())
        return bool(found and any(fnmatchcase(found[1], host) for host in self.hosts))


def without_early_connections(html: str) -> str:
    """HTML without the tags for which a browser connects before it asks the policy.

    Such a connection carries no request, but shows the reader's address to the host.
    """

    def kept(tag: re.Match[str]) -> str:
        return "" if re.search("(?i)preconnect|prefetch|prerender|refresh", tag[0]) else tag[0]

    html = re.sub(r"(?i)<(?:link|meta)[\s/][^<>]*+>", kept, html)
    return re.sub(r"(?i)<(/?)iframe(?=[\s/>])", r"<\1blocked-iframe", html)
