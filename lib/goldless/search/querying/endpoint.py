"""A client for any OpenAI-compatible chat endpoint."""

import os
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from goldless.errors import InputError

KEY_VARIABLE = "GOLDLESS_API_KEY"
TIMEOUT_SECONDS = 120
BACKOFF_SECONDS = 1.0  # doubles with each retry, unless the server says how long to wait
RETRIES = 6
TRIES_IF_EMPTY = 3


class Endpoint:
    """`address` is the API's base and the model's name: "http://localhost:8080/v1#llama"."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        if "@" in parts.netloc or parts.query:  # the address is saved with the run
            raise InputError(f"Keep credentials out of the address: set {KEY_VARIABLE} instead.")
        if not parts.fragment:
            raise InputError(f"Name the model after the address, as in {address}#MODEL.")
        base = parts._replace(fragment="").geturl().rstrip("/").removesuffix("/chat/completions")
        self.url, self.model = f"{base}/chat/completions", parts.fragment
        self.identity = [self.url, self.model]
        retry = Retry(
            RETRIES,
            allowed_methods=["POST"],
            status_forcelist=[408, 429, 500, 502, 503, 504],
            backoff_factor=BACKOFF_SECONDS,
            raise_on_status=False,
        )
        self._session = requests.Session()
        self._session.mount(f"{parts.scheme}://", HTTPAdapter(max_retries=retry))
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            self._session.headers["Authorization"] = f"Bearer {key}"

    def reply(self, prompt: str) -> str:
        """Return the model's reply, which is empty only if it was so every time."""
        replies = (self._ask(prompt) for _ in range(TRIES_IF_EMPTY))
        return next(filter(None, replies), "")

    def _ask(self, prompt: str) -> str:
        """Errors quote neither the request nor the reply, since either may hold the key."""
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [{"role": "user", "content": prompt}],
        }
        try:
            response = self._session.post(self.url, json=body, timeout=TIMEOUT_SECONDS)
        except (requests.RequestException, ValueError) as error:
            raise InputError(f"{self.url} did not answer ({type(error).__name__}).") from None
        if not response.ok:
            remedy = f" Check {KEY_VARIABLE}." if response.status_code in (401, 403) else ""
            raise InputError(f"{self.url} answered with status {response.status_code}.{remedy}")
        try:
            choices = response.json()["choices"]
            return (choices[0]["message"]["content"] or "").strip() if choices else ""
        except (ValueError, LookupError, TypeError, AttributeError):
            raise InputError(f"{self.url} did not answer as a chat endpoint does.") from None
