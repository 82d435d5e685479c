"""An original behind HTTP. A reply's status becomes the error by which the core backs off, halves or stops."""

import email.utils
import json
import os
import re
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

import attrs
import pandas as pd

from copista import InputError, OracleError
from copista.plugin import BusyError, Manners, RejectedError, TooLargeError, setting
from copista_plugins.oracles.base import Connected, Predict
from copista_plugins.oracles.companions import accompanied

if TYPE_CHECKING:
    import httpx

_BUSY = (429, 502, 503, 504)
_ABOUT_ROWS = (400, 422, 500)  # MLServer and KServe give 500 when a model raises
_VARIABLE = re.compile(r"[A-Za-z_]\w*")


@attrs.frozen(kw_only=True)
class Remote(Connected):
    _builds_table: ClassVar[bool] = True
    """Whether the server makes a data frame of the request."""

    url: str = setting(help="where the rows are posted")
    token_env: str | None = setting(None, help="the environment variable that holds the token")
    token_header: str | None = setting(None, help='the token\'s header, in place of "Authorization: Bearer"')
    headers: Any = setting(None, help="a table of further headers, none of them secret")
    concurrency: int = setting(4, help="the most calls at once", least=1, most=1024)
    rate: float | None = setting(None, help="the most calls in a second", above=0)
    timeout: float = setting(60.0, help="seconds to wait for the server, before trying again", above=0)
    retries: int = setting(10, help="further attempts at a batch, when the server is busy or lost", least=0)

    @abstractmethod
    def _request(self, frame: pd.DataFrame) -> Any:
        """The body to post."""

    @abstractmethod
    def _answer(self, reply: Any, rows: int) -> Any:
        """The labels or scores in a reply's body."""

    def _faults(self) -> Iterator[str]:
        yield from super()._faults()
        try:
            parts = urlsplit(self.url)
            is_url = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
        except ValueError:
            is_url = False
        if not is_url or not self.url.isprintable():
            yield "url: must be an address that begins with http:// or https://"
        elif parts.username is not None:
            yield "url: must hold no user or password: put a token in an environment variable, and name it in token_env"
        if self.token_env is not None and not _VARIABLE.fullmatch(self.token_env):
            yield "token_env: must be the name of an environment variable, and not the token itself"
        headers = {} if self.headers is None else self.headers
        if not isinstance(headers, Mapping) or not all(map(_fits_header, [*headers, *headers.values()])):
            yield "headers: must be a table of names and values, all in plain ASCII text"
        elif "authorization" in map(str.lower, headers):
            yield "headers: must hold no token: put it in an environment variable, and name that in token_env"

    @property
    def manners(self) -> Manners:
        return Manners(concurrency=self.concurrency, rate=self.rate, retries=self.retries, batch_size=1_000)

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        import httpx

        token, headers = self._token(), {"Content-Type": "application/json", **(self.headers or {})}
        if token:
            headers[self.token_header or "Authorization"] = token if self.token_header else f"Bearer {token}"
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=self.concurrency)
        with httpx.Client(headers=headers, timeout=self.timeout, limits=limits) as client:
            session = _Session(client, self.url, token)

            def predict(frame: pd.DataFrame) -> Any:
                return self._answer(session.post(self._request(frame)), len(frame))

            yield accompanied(predict) if self._builds_table else predict

    def _token(self) -> str:
        if self.token_env is None:
            return ""
        token = os.environ.get(self.token_env, "").strip()
        if not token or not _fits_header(token):
            # The name is not repeated: it may be a token that was pasted in the wrong place.
            raise InputError("oracle.token_env: the variable that it names is unset, empty, or not plain ASCII text")
        return token


def _fits_header(text: Any) -> bool:
    return isinstance(text, str) and text.isascii() and text.isprintable()


@attrs.define(repr=False)
class _Session:
    client: "httpx.Client"
    url: str
    token: str
    has_connected: bool = False

    def post(self, body: Any) -> Any:
        import httpx

        where = self.url.partition("?")[0]
        try:
            response = self.client.post(self.url, content=json.dumps(body, separators=(",", ":"), allow_nan=False))
        except httpx.HTTPError as error:
            cause = self.redacted(f"{type(error).__name__}: {error}")
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self.has_connected:
                raise OracleError(
                    f"cannot connect to {where}: {cause}. Check the url, and that the server is up."
                ) from None
            self.has_connected = True
            raise BusyError(f"no reply from {where}: {cause}") from None
        self.has_connected = True
        if response.is_success:
            with suppress(ValueError):
                return response.json()
            raise OracleError(f"{where} did not answer in JSON: {self.redacted(response.text)}")
        status = response.status_code
        words = f"it has moved to {response.headers['location']}" if response.has_redirect_location else response.text
        message = f"{where} answered {status} {self.redacted(response.reason_phrase)}: {self.redacted(words)}"
        if status in _BUSY:
            raise BusyError(message, _retry_after(response.headers.get("retry-after", "")))
        raise (TooLargeError if status == 413 else RejectedError if status in _ABOUT_ROWS else OracleError)(message)

    def redacted(self, words: str) -> str:
        """The server's words without the token or the URL's query, and without codes that a terminal would obey."""
        escaped = json.dumps(self.token)[1:-1]
        for secret in filter(None, (self.token, escaped, escaped.replace("/", "\\/"), self.url.partition("?")[2])):
            words = words.replace(secret, "***")
        words = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", words).strip()
        return words if len(words) <= 2_000 else f"{words[:1_000]} ... {words[-1_000:]}"


def _retry_after(header: str) -> float | None:
    """The header gives seconds, or a date."""
    if re.fullmatch(r"\d+(\.\d+)?", header.strip()):
        return float(header)
    try:
        return max(email.utils.parsedate_to_datetime(header).timestamp() - time.time(), 0)
    except ValueError:
        return None
