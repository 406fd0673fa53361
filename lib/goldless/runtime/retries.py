"""Send an HTTP request again after a failure that may be temporary."""

import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from itertools import count

import requests

from goldless.errors import InputError
from goldless.progress import tell

LONG_WAIT_SECONDS = 10  # from which on the user is told
TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504, 529)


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
                remedy = "Check http:// against https://, or name your own certificates in"
                raise InputError(f"{name}: TLS failed. {remedy} REQUESTS_CA_BUNDLE.") from None
            if attempt == retries or isinstance(error, ValueError):  # such as a bad address
                raise InputError(f"{name} did not answer ({type(error).__name__}).") from None
        else:
            is_cut_short = response.ok and not is_whole(response)
            is_transient = response.status_code in TRANSIENT_STATUSES or is_cut_short
            if attempt == retries or not is_transient:
                break
            wait = _retry_after_seconds(response.headers.get("Retry-After", ""), wait)
        if wait >= LONG_WAIT_SECONDS:
            tell(f"{name} is busy. Trying again in {wait:.0f} s.")
        time.sleep(wait)
    return response


def _retry_after_seconds(header: str, default: float) -> float:
    """The seconds that a Retry-After header asks for, as a number or as a date."""
    if re.fullmatch(r"\d{1,6}(\.\d+)?", header):
        return float(header)
    date = parsedate_tz(header)
    return max(mktime_tz(date) - time.time(), 0) if date else default
