"""A client for any OpenAI-compatible chat endpoint."""

import os
import re
from functools import partial
from typing import Any
from urllib.parse import parse_qs, urlsplit

from goldless.errors import InputError
from goldless.progress import tell
from goldless.runtime.retries import Session, what_it_says, with_retries

KEY_VARIABLE = "GOLDLESS_API_KEY"
TIMEOUT_SECONDS = 120
BACKOFF_SECONDS = 1.0  # doubles with each retry, unless the server says how long to wait
RETRIES = 6
TRIES_IF_EMPTY = 3
# What a reply with status 400 holds if one prompt is refused, and the next may not be.
_REFUSED_PROMPT = re.compile(
    "content_filter|invalid_prompt|context.(length|size|window)|(prompt|input) is too long"
    "|input token count|`inputs` tokens",
    re.I,
)


class Endpoint:
    """A chat model behind a server.

    `address` is the API's base and the model's name: "http://localhost:8080/v1#llama". A key, if
    one is needed, is read from the environment variable GOLDLESS_API_KEY.
    """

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
        self.identity = [self.url, self.model]  # goes into the cache's key
        self._session = Session()
        self._has_told: set[str] = set()
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            self._session.headers["Authorization"] = f"Bearer {key}"
            if "api-version" in options:  # Azure, which takes the key in another header
                self._session.headers["api-key"] = key

    def reply(self, prompt: str) -> str:
        """Return the reply, or "" if it was empty, refused or cut off on `TRIES_IF_EMPTY` tries."""
        for _ in range(TRIES_IF_EMPTY):
            if reply := self._ask(prompt):
                return reply
        return ""

    def _ask(self, prompt: str) -> str:
        """Ask once. A message quotes the server's cause, but no part of the key."""
        messages = [{"role": "user", "content": prompt}]
        body: dict[str, Any] = {"model": self.model, "messages": messages}
        send = partial(self._session.post, self.url, json=body, timeout=TIMEOUT_SECONDS)
        response = with_retries(send, self.url, RETRIES, BACKOFF_SECONDS)
        if not response.ok:
            says = what_it_says(response)
            if _refuses_only_this_prompt(response.status_code, response.text):
                self._tell_once(
                    "refused", f"{self.url} refused a prompt, and it is skipped. {says}"
                )
                return ""
            status = f"{self.url} answered with status {response.status_code}."
            remedy = self._remedy(response.status_code, response.text)
            raise InputError(" ".join(filter(None, [status, says, remedy])))
        try:
            completion = response.json()
            endings = {choice.get("finish_reason") for choice in completion["choices"][:1]}
            if cut := endings & {"length", "content_filter"}:
                cause = f"finish_reason is {cut.pop()}"
                self._tell_once("cut", f"{self.url} cut a reply off ({cause}), so it is not used.")
                return ""
            return without_thinking(message_text(completion))
        except (ValueError, LookupError, TypeError, AttributeError):
            says = what_it_says(response) if '"error"' in response.text else ""
            problem = f"{self.url} did not answer as a chat endpoint does. {says}"
            raise InputError(problem.strip()) from None

    def _remedy(self, status: int, body: str) -> str:
        if "insufficient_quota" in body or status == 402:
            return "The account is out of credit. The replies so far are in the cache."
        if status in (401, 403):
            return f"Check {KEY_VARIABLE}."
        if status == 404 or re.search(r"model.{0,80}(not.found|not exist)", body, re.I):
            return f"Check the address, and that it serves the model {self.model!r}."
        return ""

    def _tell_once(self, kind: str, message: str) -> None:
        if kind not in self._has_told:
            self._has_told.add(kind)
            tell(message.strip())


def _refuses_only_this_prompt(status: int, body: str) -> bool:
    """It is too long, or was filtered, so the next may well be answered."""
    return status == 413 or (status in (400, 422) and bool(_REFUSED_PROMPT.search(body)))


def message_text(completion: Any) -> str:
    """The text of a chat completion's first choice."""
    choices = completion["choices"]
    return content_as_text(choices[0].get("message", {}).get("content")) if choices else ""


def content_as_text(content: Any) -> str:
    """A message's content is a string, nothing, or a list of typed parts."""
    if isinstance(content, list):
        kinds = ("text", "input_text", "output_text")
        return "".join(part["text"] for part in content if part["type"] in kinds)
    return content or ""


def without_thinking(reply: str) -> str:
    """Drop the thoughts that a reasoning model writes between <think> and </think>.

    Either tag may be missing: the model's template may hold the first, and a limit on the reply's
    length may cut off the second.
    """
    after_thoughts = reply.rpartition("</think>")[2]
    return after_thoughts.partition("<think>")[0].strip()
