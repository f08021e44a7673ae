"""Who may ask. CAT tools send no secret, so web pages and other machines are kept out."""

import hmac
import ipaddress
import re
from dataclasses import dataclass, field

from aiohttp import web

from prephrase.errors import UsageError
from prephrase_daemon.http.dialect import Fields

_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,}")  # Some clients put it into a URL unescaped.
_TOKEN_FIELDS = ("tokenCode", "key", "api_key", "auth_key")
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_SAFARI = re.compile(r"Mozilla/.* Safari/")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _is_from_a_page(request: web.Request) -> bool:
    # A Referer proves nothing, as Weblate sends one.
    if "Origin" in request.headers:
        return True
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "none"
    # Safari before 16.4 does not say who asked, and an image's address carries no Origin.
    return _SAFARI.match(request.headers.get("User-Agent", "")) is not None


@dataclass(frozen=True)
class Access:
    host: str
    port: int
    token: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        if not self.token and not _is_loopback(self.host):
            raise UsageError(f"other machines could reach {self.host}; set PREPHRASE_HTTP_TOKEN")
        if self.token and not _TOKEN.fullmatch(self.token):
            raise UsageError("the HTTP token must be 16 or more letters, digits, - or _")

    def check_sender(self, request: web.Request) -> None:
        if _is_from_a_page(request):
            raise web.HTTPForbidden(text="requests from web pages are refused")
        # A page can point its own name at this machine, but cannot change the Host that is sent.
        if not self.token and not _LOOPBACK_HOST.fullmatch(request.headers.get("Host", "")):
            raise web.HTTPForbidden(text="call this server localhost or 127.0.0.1")

    def check_token(self, request: web.Request, fields: Fields) -> None:
        if not self.token:
            return
        offers = [fields.text(name, "") for name in _TOKEN_FIELDS]
        offers.append(request.headers.get("Authorization", "").rpartition(" ")[2])
        if not any(offer.isascii() and hmac.compare_digest(offer, self.token) for offer in offers):
            raise web.HTTPForbidden(text="the token is missing or wrong")
