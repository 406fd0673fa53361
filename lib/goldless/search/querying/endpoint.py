"""A client for any OpenAI-compatible chat endpoint."""

import os
import re
import time
from email.utils import mktime_tz, parsedate_tz
from itertools import count
from typing import Any
from urllib.parse import parse_qs, urlsplit

import requests

from goldless.errors import InputError
from goldless.progress import tell

KEY_VARIABLE = "GOLDLESS_API_KEY"
TIMEOUT_SECONDS = 120
BACKOFF_SECONDS = 1.0  # doubles with each retry, unless the server says how long to wait
RETRIES = 6
TRIES_IF_EMPTY = 3
LONG_WAIT_SECONDS = 10
PASSING = (408, 429, 500, 502, 503, 504, 529)  # statuses that may be gone on the next try


class Endpoint:
    """`address` is the API's base and the model's name: "http://localhost:8080/v1#llama"."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        options = parse_qs(parts.query, keep_blank_values=True).keys()
        if "@" in parts.netloc or options - {"api-version"}:  # the address is saved with the run
            raise InputError(f"Keep credentials out of the address: set {KEY_VARIABLE} instead.")
        if not parts.fragment:
            raise InputError(f"Name the model after the address, as in {address}#MODEL.")
        base = parts.path.rstrip("/").removesuffix("/chat/completions")
        self.url = parts._replace(path=f"{base}/chat/completions", fragment="").geturl()
        self.model = parts.fragment
        self.identity = [self.url, self.model]
        self._session = requests.Session()
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            self._session.headers["Authorization"] = f"Bearer {key}"
            if options:  # Azure
                self._session.headers["api-key"] = key

    def reply(self, prompt: str) -> str:
        """Return the model's reply, which is empty only if it was so every time."""
        replies = (self._ask(prompt) for _ in range(TRIES_IF_EMPTY))
        return next(filter(None, replies), "")

    def _ask(self, prompt: str) -> str:
        """Errors quote neither the request nor the reply, since either may hold the key."""
        response = self._post(
            {"model": self.model, "messages": [{"role": "user", "content": prompt}]}
        )
        if response.status_code == 400 and "content_filter" in response.text:
            return ""  # this prompt is refused, and the next may not be
        if not response.ok:
            remedy = f" Check {KEY_VARIABLE}." if response.status_code in (401, 403) else ""
            raise InputError(f"{self.url} answered with status {response.status_code}.{remedy}")
        try:
            choices = response.json()["choices"]
            content = (choices[0].get("message", {}).get("content") or "") if choices else ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            return without_thinking(content)
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{self.url} did not answer as a chat endpoint does.") from None

    def _post(self, body: dict[str, Any]) -> requests.Response:
        """urllib3's retries would miss a body that stalls or is empty, and a wait of "1.5"."""
        for attempt in count():
            wait = BACKOFF_SECONDS * 2**attempt
            try:
                response = self._session.post(self.url, json=body, timeout=TIMEOUT_SECONDS)
            except (requests.RequestException, ValueError) as error:
                if attempt == RETRIES or isinstance(error, ValueError):  # such as a bad address
                    raise InputError(
                        f"{self.url} did not answer ({type(error).__name__})."
                    ) from None
            else:
                passing = response.status_code in PASSING or (response.ok and not response.content)
                if attempt == RETRIES or not passing:
                    break
                wait = _asked_wait(response.headers.get("Retry-After", ""), wait)
            if wait >= LONG_WAIT_SECONDS:
                tell(f"{self.url} is busy. Trying again in {wait:.0f} s.")
            time.sleep(wait)
        return response


def without_thinking(reply: str) -> str:
    """Drop a reasoning model's thoughts. Its template may open them, and a limit cut them off."""
    return reply.rpartition("</think>")[2].partition("<think>")[0].strip()


def _asked_wait(header: str, otherwise: float) -> float:
    """Retry-After holds seconds or a date."""
    if re.fullmatch(r"\d{1,6}(\.\d+)?", header):
        return float(header)
    date = parsedate_tz(header)
    return max(mktime_tz(date) - time.time(), 0) if date else otherwise
