"""Send a request again while its failure may pass."""

import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from itertools import count

import requests

from goldless.errors import InputError
from goldless.progress import tell

LONG_WAIT_SECONDS = 10
PASSING = (408, 429, 500, 502, 503, 504, 529)  # statuses that may be gone on the next try


def patiently(
    send: Callable[[], requests.Response],
    name: str,
    retries: int,
    backoff: float,
    is_whole: Callable[[requests.Response], bool] = lambda response: bool(response.content),
) -> requests.Response:
    """Return the last reply. The wait doubles each time, unless the server says how long it is.

    urllib3's retries would miss a body that stalls or is not whole, and a wait of "1.5".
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
            passing = response.status_code in PASSING or (response.ok and not is_whole(response))
            if attempt == retries or not passing:
                break
            wait = _asked_wait(response.headers.get("Retry-After", ""), wait)
        if wait >= LONG_WAIT_SECONDS:
            tell(f"{name} is busy. Trying again in {wait:.0f} s.")
        time.sleep(wait)
    return response


def _asked_wait(header: str, otherwise: float) -> float:
    """Retry-After holds seconds or a date."""
    if re.fullmatch(r"\d{1,6}(\.\d+)?", header):
        return float(header)
    date = parsedate_tz(header)
    return max(mktime_tz(date) - time.time(), 0) if date else otherwise
