"""An OpenSearch or Elasticsearch server over HTTP: credentials, retries and whole replies."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.auth import HTTPBasicAuth

from goldless.errors import InputError
from goldless.runtime.retries import Session, what_it_says, with_retries

PREFIX = "GOLDLESS_ENGINE_"
CREDENTIALS = ("USER", "PASSWORD", "API_KEY")
TIMEOUT_SECONDS = 60
BACKOFF_SECONDS = 1.0
RETRIES = 3


def variable(kind: str, name: str = "") -> str:
    """The environment variable for one of the `CREDENTIALS`.

    With an engine's `name`, it is that engine's. Without, it is the one that all engines share.
    """
    if not name:
        return PREFIX + kind
    suffix = re.sub(r"[^A-Z0-9]+", "_", name.upper())
    return f"{PREFIX}{kind}_{suffix}"


def credentials(name: str = "") -> dict[str, str]:
    """Those that are set for the engine of this `name`, by kind. With no name, the shared ones."""
    values = {kind: os.environ.get(variable(kind, name), "") for kind in CREDENTIALS}
    return {kind: value for kind, value in values.items() if value}


class Server:
    """A connection to `url`, with the credentials of the engine `name`, or else the shared ones."""

    def __init__(self, url: str, name: str = "") -> None:
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if "@" in url or "?" in url:  # the address is saved with the results
            raise InputError(
                f"Keep credentials and options out of an engine's address. Set {variable('USER')} "
                f"and {variable('PASSWORD')}, or {variable('API_KEY')}."
            )
        if not is_valid:
            raise InputError(f"{url!r} is no server's address. Write it as http://localhost:9200.")
        self.url = url.rstrip("/")
        self.host = parts.netloc
        self._session = Session()
        login = credentials(name) or credentials()
        self._secrets = [login.get(kind, "").strip() for kind in ("PASSWORD", "API_KEY")]
        if key := login.get("API_KEY"):
            self._session.headers["Authorization"] = f"ApiKey {key.strip()}"
        elif login:
            user, password = login.get("USER", ""), login.get("PASSWORD", "")
            self._session.auth = HTTPBasicAuth(user.encode(), password.encode())

    def request(self, method: str, path: str, **content: Any) -> dict[str, Any]:
        """Return the reply's JSON. One that is not whole is asked for again, and then refused.

        `content` is passed to `requests`. No redirection is followed.
        """
        url = f"{self.url}/{path}"
        options = {"timeout": TIMEOUT_SECONDS, "allow_redirects": False, **content}
        response = with_retries(
            lambda: self._session.request(method, url, **options),
            url,
            RETRIES,
            BACKOFF_SECONDS,
            lambda response: response.is_redirect or not _why_incomplete(_body(response)),
        )
        status, body = response.status_code, _body(response)
        says = what_it_says(response, self._secrets) if status >= 300 else ""
        if status in (401, 403):
            names = f"{variable('USER')} and {variable('PASSWORD')}, or {variable('API_KEY')}"
            raise InputError(
                f"{url} refused access (status {status}). Check {names}. {says}".strip()
            )
        if status >= 300:
            raise InputError(f"{url} answered with status {status}. {says}".strip())
        if cause := _why_incomplete(body):
            raise InputError(f"{url} gave no whole reply in {RETRIES + 1} tries: {cause}.")
        return body or {}


def _body(response: requests.Response) -> dict[str, Any] | None:
    try:
        body = response.json()
    except (ValueError, RecursionError):
        return None
    return body if isinstance(body, dict) else None


def _why_incomplete(body: dict[str, Any] | None) -> str:
    """What is wrong with a reply, or "" if it is whole.

    A search that half failed still has status 200, and its results would be scored as poor.
    """
    if body is None:
        return "it is cut short, or is no JSON object"
    if body.get("timed_out"):
        return "the search timed out on the server"
    shards = body.get("_shards")
    if "hits" in body and isinstance(shards, dict):
        total = shards.get("total", 0)
        if shards.get("failed") or shards.get("successful", total) < total:
            return f"only {shards.get('successful')} of {total} shards answered"
    clusters = body.get("_clusters")
    if isinstance(clusters, dict) and any(map(clusters.get, ("skipped", "partial", "failed"))):
        return f"only {clusters.get('successful')} of {clusters.get('total')} clusters answered"
    return ""
