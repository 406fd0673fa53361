"""Send an HTTP request again after a failure that may be temporary, and say why one failed."""

import os
import re
import time
from collections.abc import Callable, Iterable
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from typing import Any

import requests

from goldless.errors import InputError
from goldless.progress import tell

LONG_WAIT_SECONDS = 10  # from which on the user is told
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504, 529)


class Session(requests.Session):
    """A session whose Authorization header, if it has one, is not replaced from ~/.netrc."""

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        if "Authorization" in self.headers:
            request.auth = lambda prepared: prepared
        return super().prepare_request(request)

    def rebuild_auth(self, prepared_request: Any, response: Any) -> None:
        """After a redirection, credentials are kept only for the same server."""
        if self.should_strip_auth(response.request.url, prepared_request.url):
            for header in ("Authorization", "api-key"):
                prepared_request.headers.pop(header, None)


def with_retries(
    send: Callable[[], requests.Response],
    name: str,
    retries: int,
    backoff: float,
    is_whole: Callable[[requests.Response], bool] = lambda response: bool(response.content),
) -> requests.Response:
    """Call `send`, and up to `retries` times more while it fails. Return the last response.

    A failure is no reply, a transient status, or a body that `is_whole` rejects. The wait starts at
    `backoff` seconds and doubles each time, unless the server says how long it should be. `name` is
    what messages call the server.

    urllib3's retries would miss a body that stalls or is cut short, and a Retry-After of "1.5".
    """
    for attempt in count():
        wait = backoff * 2**attempt
        try:
            response = send()
        except (requests.RequestException, ValueError) as error:
            if isinstance(error, requests.exceptions.SSLError):
                raise InputError(f"{name}: TLS failed. {_on_tls(error)}") from None
            if attempt == retries or isinstance(error, ValueError):  # such as a bad address
                raise InputError(f"{name} did not answer ({type(error).__name__}).") from None
        else:
            is_cut_short = response.ok and not is_whole(response)
            is_transient = response.status_code in TRANSIENT_STATUSES or is_cut_short
            is_out_of_credit = not response.ok and "insufficient_quota" in response.text
            if attempt == retries or is_out_of_credit or not is_transient:
                break
            wait = _retry_after_seconds(response.headers.get("Retry-After", ""), wait)
        if wait >= LONG_WAIT_SECONDS:
            tell(f"{name} is busy. Trying again in {wait:.0f} s.")
        time.sleep(wait)
    return response


def _on_tls(error: Exception) -> str:
    """OpenSSL's cause, and the remedy for that cause."""
    found = re.search(r"\[SSL[^]]*\] (.*?) \(_ssl", str(error))
    cause = found[1] if found else "the connection was closed"
    if re.search("key usage|key identifier|basic constraints", cause, re.I):
        remedy = (
            "From 3.13 on, Python refuses such a certificate authority, as older Elasticsearch "
            "makes for itself. Make the certificates anew, or use Python 3.12."
        )
    elif "mismatch" in cause:
        remedy = "Use the name that is in the server's certificate."
    elif "expired" in cause:
        remedy = "Renew the server's certificate."
    elif "verify failed" not in cause:
        remedy = "Check http:// against https://."
    elif os.environ.get("REQUESTS_CA_BUNDLE"):
        remedy = "The file in REQUESTS_CA_BUNDLE lacks the authority that signed it."
    else:
        remedy = "Name your own certificate authority in REQUESTS_CA_BUNDLE."
    return f"The cause: {cause.rstrip('.')}. {remedy}"


def what_it_says(response: requests.Response, secrets: Iterable[str] = ()) -> str:
    """A sentence with the cause that a server gives for an error, or "".

    A word is blanked if it holds a part of one of the `secrets` or of the request's credentials.
    """
    try:
        cause = response.json()
    except (ValueError, RecursionError):
        cause = "" if "<" in response.text else response.text  # a page of HTML says little
    while isinstance(cause, dict | list):
        if isinstance(cause, list):
            cause = cause[0] if cause else ""
        else:
            keys = ("root_cause", "reason", "error", "message", "detail", "msg", "code")
            cause = next((cause[key] for key in keys if cause.get(key)), "")
    text = str(cause or "")
    credentials = str(response.request.headers.get("Authorization", "")).partition(" ")[2]
    for secret in filter(None, [*secrets, credentials]):
        pieces = {secret[start : start + 6] for start in range(max(len(secret) - 5, 1))}
        text = text.replace(secret, "***")
        text = " ".join(
            "***" if "***" in word or any(piece in word for piece in pieces) else word
            for word in text.split()[:100]
        )
    return f"It says {text.strip()[:300]!r}." if text.strip() else ""


def _retry_after_seconds(header: str, default: float) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if re.fullmatch(r"\d{1,6}(\.\d+)?", header):
        return float(header)
    date = parsedate_tz(header)
    return max(mktime_tz(date) - time.time(), 0) if date else default
