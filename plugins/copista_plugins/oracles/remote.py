"""What the oracles for servers share: the address, the token, and the limits on calls."""

import json
import os
import re
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

import attrs
import numpy as np
import pandas as pd

from copista import InputError, OracleError
from copista.plugin import Manners, mark_secret, setting
from copista_plugins.oracles.base import Connected, Predict
from copista_plugins.oracles.http_session import Session
from copista_plugins.oracles.typed_batches import with_no_empty_column

_VARIABLE = re.compile(r"[A-Za-z_]\w*")
_SECRET_NAME = re.compile(r"auth|code|cookie|credential|key|pass|secret|sig|token", re.IGNORECASE)
# A short secret, a plain word or a plain number could be part of a real label or score.
_DISTINCTIVE = re.compile(r"(?![A-Za-z]{1,15}$|\d+$).{8,}")


@attrs.frozen(kw_only=True)
class Remote(Connected):
    """An original behind HTTP. A subclass says what to post, and where the answer is in the reply."""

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

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        # With an executor, only the workers connect, but this process writes errors too.
        self._marked_secrets()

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
        """The limits on calls that the settings give."""
        return Manners(concurrency=self.concurrency, rate=self.rate, retries=self.retries, batch_size=1_000)

    @contextmanager
    def _connection(self) -> Iterator[Predict]:
        import httpx

        token, headers = self._token(), {"Content-Type": "application/json", **(self.headers or {})}
        if token:
            headers[self.token_header or "Authorization"] = token if self.token_header else f"Bearer {token}"
        secrets = self._marked_secrets()
        limits = httpx.Limits(max_connections=None, max_keepalive_connections=self.concurrency)
        with httpx.Client(headers=headers, timeout=self.timeout, limits=limits) as client:
            ask = self._asking(Session(client, self.url))

            def predict(frame: pd.DataFrame) -> Any:
                answer = ask(frame)
                _refuse_secrets(answer, secrets)
                return answer

            yield with_no_empty_column(predict) if self._builds_table else predict

    def _asking(self, session: Session) -> Predict:
        """The function that posts a batch and reads the answer."""
        return lambda frame: self._answer(session.post(self._request(frame)), len(frame))

    def _marked_secrets(self) -> list[str]:
        """Mark and return the token, and any value in the URL's query or the headers whose name suggests a secret."""
        pairs = [*parse_qsl(urlsplit(self.url).query), *(self.headers or {}).items()]
        secrets = [value for name, value in pairs if _SECRET_NAME.search(name)]
        secrets.append(os.environ.get(self.token_env or "", "").strip())
        for secret in secrets:
            mark_secret(secret)
        return secrets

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


def _refuse_secrets(answer: Any, secrets: list[str]) -> None:
    """An answer that quotes a secret is an error message. As a label, it would be saved in the folder and the copy."""
    escaped = [json.dumps(secret)[1:-1] for secret in secrets if _DISTINCTIVE.match(secret)]
    if not escaped:
        return
    plain = answer.to_dict("list") if isinstance(answer, pd.DataFrame) else answer
    text = json.dumps(plain, default=np.ndarray.tolist)
    if starts := [text.index(secret) for secret in escaped if secret in text]:
        excerpt = text[max(starts[0] - 100, 0) :]
        raise OracleError(f"the server gave an error in place of an answer: {excerpt:.1000}")
