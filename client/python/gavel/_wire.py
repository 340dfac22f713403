"""Requests and replies as bytes, the same for both clients."""

import base64
import json
import math
import os
import time
from dataclasses import dataclass
from typing import Any

import httpx

from ._call import Call, plain
from ._types import APIError, BadReply, GavelError, Reason, Resolution, Unavailable, Verdict

# How long the server may hold one request open. Proxies commonly cut idle ones at 30 or 60 seconds.
POLL_WAIT = 25
_REQUEST_TIMEOUT = POLL_WAIT + 15
_MAX_REPLY = 64 << 20

# Every waiting call holds a connection, so a cap would let held calls starve the rest.
_LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=64)


def _with_bytes(value: Any) -> Any:
    """Some SDKs keep a transcript's images as bytes."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else plain(value)


encode = json.JSONEncoder(default=_with_bytes, allow_nan=False).encode


def settings(url: str | None, key: str | None) -> dict[str, Any]:
    """Returns httpx's options for a server and key, which default to GAVEL_URL and GAVEL_KEY."""
    key = (key or os.environ.get("GAVEL_KEY", "")).strip()
    if not key:
        raise GavelError('no key: pass key= or set GAVEL_KEY ("gavel key create --role pipeline" makes one)')
    base = httpx.URL(url or os.environ.get("GAVEL_URL") or "http://127.0.0.1:8080")
    if base.scheme not in ("http", "https"):
        raise GavelError("the server's URL should look like http://127.0.0.1:8080")
    return {
        "base_url": base,
        # httpx would send even a loopback request, with its key and context, to the proxy in HTTP_PROXY.
        "trust_env": base.host not in ("localhost", "::1") and not base.host.startswith("127."),
        "headers": {"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
        "limits": _LIMITS,
    }


@dataclass(frozen=True)
class Request:
    """One request, to be answered before deadline on the monotonic clock."""

    method: str
    path: str
    body: Any = None
    deadline: float = math.inf


class Exchange:
    """Collects the reply to one request, within limits of time and size."""

    def __init__(self, request: Request) -> None:
        self._deadline = min(request.deadline, time.monotonic() + _REQUEST_TIMEOUT)
        self._reply = bytearray()
        body = None if request.body is None else encode(request.body)
        self.options: dict[str, Any] = {
            "method": request.method,
            "url": request.path,
            "content": body,
            "timeout": self._time_left(),
        }

    def _time_left(self) -> float:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise Unavailable("Gavel did not answer in time")
        return left

    def feed(self, chunk: bytes) -> None:
        # httpx's timeout is for each read, which a trickle of bytes never meets.
        self._time_left()
        self._reply += chunk
        if len(self._reply) > _MAX_REPLY:
            raise BadReply("the server's answer is too large")

    def finish(self, response: httpx.Response) -> dict[str, Any]:
        if response.status_code == httpx.codes.NO_CONTENT:
            return {}
        try:
            reply = json.loads(self._reply)
        except (ValueError, RecursionError):
            reply = None
        if not response.is_success:
            raise refusal(response.status_code, reply, response.headers.get("Retry-After", ""))
        if not isinstance(reply, dict):
            raise BadReply("the server's answer is not a JSON object")
        return reply


def unreachable(error: httpx.HTTPError) -> Unavailable:
    return Unavailable(f"cannot reach Gavel: {str(error) or type(error).__name__}")


def refusal(status: int, reply: Any, retry_after: str) -> APIError:
    """Reads an error reply. A proxy in front of Gavel may have written it, in any format."""
    try:
        code, message = str(reply["error"]["code"]), str(reply["error"]["message"])
        hint = str(reply["error"].get("hint", ""))
    except (KeyError, TypeError):
        code, message, hint = "http_error", f"the server answered {status}, not in Gavel's format", "check its URL"
    return APIError(status, code, message, int(retry_after) if retry_after.isdecimal() else 0, hint)


def read_id(reply: dict[str, Any]) -> str:
    if not isinstance(found := reply.get("id"), str) or not found:
        raise BadReply("the server's answer has no id")
    return found


def read_verdict(reply: dict[str, Any], digest: str) -> Verdict:
    """Refuses an answer that is no verdict on the call with this digest."""
    if reply.get("verdict") not in ("APPROVED", "BLOCKED", "ESCALATE"):
        raise BadReply("the server's answer holds no verdict")
    try:
        reasons = tuple(Reason(str(reason["code"]), str(reason["message"])) for reason in reply["reasons"])
        resolution = _read_resolution(reply["resolution"]) if "resolution" in reply else None
        stage, tainted, judged = reply["stage"], reply["tainted"], reply["digest"]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise BadReply(f"the server's verdict is malformed: {error!r}") from error
    # Within a task, the call that an analyst put in place of another gets that other call's verdict.
    modified = reply["verdict"] == "ESCALATE" and resolution and resolution.decision == "modify" and resolution.digest
    if digest not in (judged, modified):
        raise BadReply("the server's verdict is on another call")
    return Verdict(read_id(reply), reply["verdict"], stage, tainted, judged, reasons, resolution, reply)


def _read_resolution(resolution: dict[str, Any]) -> Resolution:
    call = resolution.get("call")
    return Resolution(
        resolution["decision"],
        Call(call["name"], dict(call["arguments"])) if call else None,
        resolution.get("digest"),
        str(resolution.get("reason", "")),
    )
