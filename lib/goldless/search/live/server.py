"""An OpenSearch or Elasticsearch server over HTTP: credentials, retries and whole replies."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.auth import HTTPBasicAuth

from goldless.errors import InputError
from goldless.runtime.retries import patiently

PREFIX = "GOLDLESS_ENGINE_"
CREDENTIALS = ("USER", "PASSWORD", "API_KEY")
TIMEOUT_SECONDS = 60
BACKOFF_SECONDS = 1.0
RETRIES = 3


def variable(kind: str, name: str = "") -> str:
    """The environment variable for a credential, shared or of the engine of this name."""
    return PREFIX + kind + ("_" + re.sub(r"[^A-Z0-9]+", "_", name.upper()) if name else "")


def credentials(name: str = "") -> dict[str, str]:
    found = {kind: os.environ.get(variable(kind, name), "") for kind in CREDENTIALS}
    return {kind: value for kind, value in found.items() if value}


class Server:
    def __init__(self, url: str, name: str = "") -> None:
        try:
            parts = urlsplit(url)
            fits = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            fits = False
        if "@" in url or "?" in url:  # the address is saved with the results
            raise InputError(
                f"Keep credentials and options out of an engine's address. Set {variable('USER')} "
                f"and {variable('PASSWORD')}, or {variable('API_KEY')}."
            )
        if not fits:
            raise InputError(f"{url!r} is no server's address. Write it as http://localhost:9200.")
        self.url, self.host, self._session = url.rstrip("/"), parts.netloc, requests.Session()
        own = credentials(name) or credentials()
        if key := own.get("API_KEY"):
            self._session.headers["Authorization"] = f"ApiKey {key.strip()}"
        elif own:
            user, password = (own.get(kind, "").encode() for kind in ("USER", "PASSWORD"))
            self._session.auth = HTTPBasicAuth(user, password)

    def request(self, method: str, path: str, **content: Any) -> dict[str, Any]:
        """Return the reply if it is whole. No redirection is followed."""
        url = f"{self.url}/{path}"
        options = {"timeout": TIMEOUT_SECONDS, "allow_redirects": False, **content}
        response = patiently(
            lambda: self._session.request(method, url, **options),
            url,
            RETRIES,
            BACKOFF_SECONDS,
            lambda response: response.is_redirect or not _lacks(_body(response)),
        )
        status, body = response.status_code, _body(response)
        if status in (401, 403):
            names = f"{variable('USER')} and {variable('PASSWORD')}, or {variable('API_KEY')}"
            raise InputError(f"{url} refused access (status {status}). Check {names}.")
        if status >= 300:
            raise InputError(f"{url} answered with status {status}. {_reason(body)}".strip())
        if lack := _lacks(body):
            raise InputError(f"{url} gave no whole reply in {RETRIES + 1} tries: {lack}.")
        return body or {}


def _body(response: requests.Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def _lacks(body: dict[str, Any] | None) -> str:
    """A search that half failed still has status 200, and its results would be scored as poor."""
    if body is None:
        return "it is cut short, or is no JSON object"
    if body.get("timed_out"):
        return "the search timed out on the server"
    shards = body.get("_shards")
    if "hits" in body and isinstance(shards, dict):
        total = shards.get("total", 0)
        if shards.get("failed") or shards.get("successful", total) < total:
            return f"only {shards.get('successful')} of {total} shards answered"
    return ""


def _reason(body: dict[str, Any] | None) -> str:
    error = (body or {}).get("error")
    if isinstance(error, dict):
        error = next(iter(error.get("root_cause") or []), error).get("reason")
    return f"It says {str(error)[:300]!r}." if error else ""
