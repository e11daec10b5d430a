"""Where a server is and how to be let in, by the rules of the command line."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import grpc

from pinnion._errors import AccessDenied, BadInput

DEFAULT_ADDRESS = "127.0.0.1:7466"

StrPath = str | os.PathLike[str]

# As in server/wire/channel.cc: a server hangs up on a client that pings more often.
_CHANNEL_OPTIONS = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.max_receive_message_length", 32 << 20),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 2000),
    ("grpc.use_local_subchannel_pool", 1),
]


def is_local(address: str) -> bool:
    if address.startswith(("unix:", "unix-abstract:")):
        return True
    host = address.rpartition(":")[0] or address
    try:
        return ipaddress.IPv4Address(host).is_loopback
    except ValueError:
        return host.lower() in ("localhost", "[::1]")


@dataclass(frozen=True)
class Endpoint:
    address: str
    token: str = field(repr=False)
    authorities: bytes | None = field(default=None, repr=False)
    plaintext: bool = False

    @property
    def uses_tls(self) -> bool:
        return self.authorities is not None or not (self.plaintext or is_local(self.address))

    def open(self) -> grpc.Channel:
        # Otherwise http_proxy would carry the local token off the machine.
        options = [*_CHANNEL_OPTIONS, ("grpc.enable_http_proxy", int(not is_local(self.address)))]
        if not self.uses_tls:
            return grpc.insecure_channel(self.address, options)
        credentials = grpc.ssl_channel_credentials(self.authorities)
        return grpc.secure_channel(self.address, credentials, options)


def find(
    address: str | None,
    token: str | None,
    token_file: StrPath | None,
    tls_ca: StrPath | None,
    plaintext: bool | None,
) -> Endpoint:
    """Fills in what is not given from the PINNION_ variables."""
    address = address or os.environ.get("PINNION_SERVER") or DEFAULT_ADDRESS
    if scheme := re.match("https?://", address, re.IGNORECASE):
        raise BadInput(f"a server's address is HOST:PORT: drop `{scheme[0]}` from {address}")
    tls_ca = tls_ca or os.environ.get("PINNION_TLS_CA")
    if plaintext is None:
        plaintext = os.environ.get("PINNION_PLAINTEXT", "").lower() in ("1", "true", "yes", "on")
    if plaintext and tls_ca:
        raise BadInput(
            "plaintext (PINNION_PLAINTEXT) turns TLS off and tls_ca (PINNION_TLS_CA) turns it on: "
            "give one of them"
        )
    token = _checked(token, "token") if token is not None else _stored_token(address, token_file)
    return Endpoint(address, token, _authorities(Path(tls_ca)) if tls_ca else None, plaintext)


def _stored_token(address: str, file: StrPath | None) -> str:
    if file := file or os.environ.get("PINNION_TOKEN_FILE"):
        return _read_token(Path(file))
    if token := os.environ.get("PINNION_TOKEN"):
        return _checked(token, "PINNION_TOKEN")
    # The local server's token is an admin's, and stays on this machine.
    if not is_local(address):
        raise AccessDenied(f"set PINNION_TOKEN, or give token_file, for the server at {address}")
    path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "pinnion/token")
    if not path.exists():
        raise AccessDenied(
            f"no token: neither PINNION_TOKEN nor token_file is given, and there is no {path}. "
            "`pinnion serve` starts a server and makes that file"
        )
    return _read_token(path)


def _read_token(path: Path) -> str:
    try:
        return _checked(path.expanduser().read_text("utf-8-sig", "replace"), str(path))
    except OSError as error:
        raise AccessDenied(f"cannot read the token in {path}: {error.strerror}") from None


def _checked(token: str, origin: str) -> str:
    if not re.fullmatch("[!-~]{1,1000}", token.strip()):
        raise AccessDenied(f"{origin} must hold one word of at most 1000 ASCII characters")
    return token.strip()


def _authorities(path: Path) -> bytes:
    try:
        text = path.expanduser().read_bytes()
    except OSError as error:
        raise BadInput(f"tls_ca: cannot read {path}: {error.strerror}") from None
    # gRPC would take an empty file to mean the system's authorities.
    if b"-----BEGIN CERTIFICATE-----" not in text:
        raise BadInput(f"tls_ca: {path} holds no certificate in PEM form")
    return text
