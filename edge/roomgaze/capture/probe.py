"""Why a stream does not open. OpenCV does not say, so this asks the camera itself."""

import base64
import hashlib
import secrets
import socket
import ssl
from email.message import Message
from http.client import HTTPException, parse_headers
from typing import BinaryIO, NamedTuple
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import parse_http_list, parse_keqv_list

from pydantic import SecretStr

from roomgaze.core.problems import ProblemCode

PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
CONNECT_S = 3.0
VERDICT_S = 8.0  # servers are slow to refuse a login, on purpose
UNAUTHORIZED, FORBIDDEN = 401, 403


class Reply(NamedTuple):
    """The head of an RTSP or HTTP response."""

    status: int
    headers: Message


def diagnose(address: SecretStr) -> ProblemCode:
    """Find why a stream gives no picture. It makes at most one attempt to log in."""
    url = urlsplit(address.get_secret_value())
    try:
        with _connect(url) as link, link.makefile("rb") as replies:
            reply = _ask(link, replies, url, 1)
            if reply.status == UNAUTHORIZED and url.username is not None:
                authorization = _authorization(url, reply.headers.get_all("WWW-Authenticate", []))
                if url.scheme.startswith("rtsp"):  # a challenge holds for its connection alone
                    link.settimeout(VERDICT_S)
                    replies.read(int(reply.headers.get("Content-Length", 0)) % 65536)
                    reply = _ask(link, replies, url, 2, authorization)
                else:
                    with _connect(url) as again, again.makefile("rb") as verdict:
                        again.settimeout(VERDICT_S)
                        reply = _ask(again, verdict, url, 2, authorization)
    except OSError:
        return "camera_no_answer"
    except (ValueError, LookupError, HTTPException):
        return "camera_no_stream"  # something answers, in another language
    return "camera_login" if reply.status in (UNAUTHORIZED, FORBIDDEN) else "camera_no_stream"


def _connect(url: SplitResult) -> socket.socket:
    link = socket.create_connection((url.hostname, url.port or PORTS[url.scheme]), CONNECT_S)
    if url.scheme not in ("rtsps", "https"):
        return link
    context = ssl.SSLContext(
        ssl.PROTOCOL_TLS_CLIENT
    )  # as for the stream: cameras sign their own certificates
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context.wrap_socket(link, server_hostname=url.hostname)


def _request_line(url: SplitResult) -> tuple[str, str, str]:
    path = f"{url.path or '/'}?{url.query}".removesuffix("?")
    if url.scheme.startswith("rtsp"):
        return "DESCRIBE", f"{url.scheme}://{_host(url)}{path}", "RTSP/1.0"
    return "GET", path, "HTTP/1.0"


def _host(url: SplitResult) -> str:
    return url.netloc.rpartition("@")[2]


def _ask(link: socket.socket, replies: BinaryIO, url: SplitResult, sequence: int, *headers: str) -> Reply:
    usual = [f"CSeq: {sequence}", f"Host: {_host(url)}", "Accept: application/sdp, */*"]
    link.sendall("\r\n".join([" ".join(_request_line(url)), *usual, *headers, "", ""]).encode())
    if not (status_line := replies.readline(1024)):
        raise ConnectionResetError
    return Reply(int(status_line.split()[1]), parse_headers(replies))


def _authorization(url: SplitResult, challenges: list[str]) -> str:
    """Digest (RFC 7616) where it is offered, with MD5 by preference as in FFmpeg. Otherwise Basic."""
    username, password = unquote(url.username or ""), unquote(url.password or "")
    offers = [
        parse_keqv_list(parse_http_list(each[7:])) for each in challenges if each[:6].lower() == "digest"
    ]
    if not offers:
        return f"Authorization: Basic {base64.b64encode(f'{username}:{password}'.encode()).decode()}"
    offer = min(offers, key=lambda offer: offer.get("algorithm", "MD5").upper() != "MD5")

    def digest(*parts: str) -> str:
        algorithm = offer.get("algorithm", "MD5").replace("-", "").lower()
        return hashlib.new(algorithm, ":".join(parts).encode()).hexdigest()

    method, uri, _ = _request_line(url)
    counted = {"nc": "00000001", "cnonce": secrets.token_hex(8), "qop": "auth"} if "qop" in offer else {}
    secret = digest(username, offer["realm"], password)
    response = digest(secret, offer["nonce"], *counted.values(), digest(method, uri))
    echoed = {key: offer[key] for key in ("realm", "nonce", "opaque", "algorithm") if key in offer}
    fields = {"username": username, "uri": uri, "response": response} | echoed | counted
    bare = ("nc", "qop", "algorithm")
    pairs = (f"{key}={value}" if key in bare else f'{key}="{value}"' for key, value in fields.items())
    return f"Authorization: Digest {', '.join(pairs)}"
