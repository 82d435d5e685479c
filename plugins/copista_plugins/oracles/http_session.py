"""Post JSON to one address. A reply's status becomes the error by which the core waits, halves the batch or stops."""

import datetime
import email.utils
import json
import re
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import attrs

from copista import OracleError
from copista.plugin import BusyError, RejectedError, TooLargeError

if TYPE_CHECKING:
    import httpx

_BUSY = (408, 429, 502, 503, 504)
_ABOUT_ROWS = (400, 422, 500)  # MLServer and KServe give 500 when a model raises
_OVER_TRITONS_LIMIT = "batch-size must be <="  # which comes with 400, and not with 413
_LONGEST_QUOTE = 2_000


@attrs.define(repr=False)
class Session:
    """An open connection to a server."""

    client: "httpx.Client"
    url: str
    has_connected: bool = False

    @property
    def address(self) -> str:
        """The URL without its query, for messages."""
        return self.url.partition("?")[0]

    def post(self, body: Any) -> Any:
        """Send the body, and return the JSON of a successful reply."""
        response = self._send(json.dumps(body, separators=(",", ":"), allow_nan=False))
        if not response.is_success:
            raise self._error_for(response)
        with suppress(ValueError):
            return response.json()
        raise OracleError(f"{self.address} did not answer in JSON: {_quoted(response.text)}")

    def get(self, url: str) -> Any:
        """The JSON at another route of this server, or None if it does not give any."""
        import httpx

        with suppress(httpx.HTTPError, ValueError):
            return self.client.get(url).raise_for_status().json()
        return None

    def _send(self, content: str) -> "httpx.Response":
        import httpx

        try:
            response = self.client.post(self.url, content=content)
        except httpx.HTTPError as error:
            cause = _quoted(f"{type(error).__name__}: {error}")
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout) and not self.has_connected:
                advice = "Check the url, and that the server is up."
                raise OracleError(f"cannot connect to {self.address}: {cause}. {advice}") from None
            self.has_connected = True
            raise BusyError(f"no reply from {self.address}: {cause}") from None
        self.has_connected = True
        return response

    def _error_for(self, response: "httpx.Response") -> OracleError:
        status = response.status_code
        words = f"it has moved to {response.headers['location']}" if response.has_redirect_location else response.text
        message = f"{self.address} answered {status} {_quoted(response.reason_phrase)}: {_quoted(words)}"
        if status in _BUSY:
            return BusyError(message, seconds_to_wait(response.headers.get("retry-after", "")))
        # Some JSON writers escape "<".
        if status == 413 or _OVER_TRITONS_LIMIT in words.replace("\\u003c", "<"):
            return TooLargeError(message)
        return RejectedError(message) if status in _ABOUT_ROWS else OracleError(message)


def _quoted(words: str) -> str:
    """A server's words, shortened, and without codes that a terminal would obey."""
    words = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", words).strip()
    half = _LONGEST_QUOTE // 2
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:half]} ... {words[-half:]}"


def seconds_to_wait(retry_after: str) -> float | None:
    """Read a Retry-After header, which gives seconds or a date. A date with no zone is in GMT."""
    if re.fullmatch(r"\d+(\.\d+)?", retry_after.strip()):
        return float(retry_after)
    try:
        moment = email.utils.parsedate_to_datetime(retry_after)
    except (ValueError, OverflowError):
        return None
    return max(moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp() - time.time(), 0)
