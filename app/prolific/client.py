"""Prolific's API. This is the only module that sees the API token."""

import math
import os
import re
import ssl
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Annotated, Any, Self, TypeVar

import httpx
from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, ValidationError

from app.errors import UserError

MAX_APPROVALS = 1000
MAX_BONUSES = 200

_API_URL = "https://api.prolific.com/api/v1"
_PAGE_SIZE = 100
_MAX_PAGES = 500
# After a 429: how many attempts in all, and the longest wait in seconds before one.
_BRIEF_PATIENCE = 5, 10
_LONG_PATIENCE = 10, 300
# A time-out or a conflict may be reported while the request is still being carried out.
_REFUSING_STATUSES = frozenset(range(400, 500)) - {408, 409}


class ProlificError(UserError):
    """The request failed, and may or may not have been carried out."""


class Refused(ProlificError):
    """The request was certainly not carried out. `status` is None if it never left."""

    def __init__(self, message: str, status: int | None = None, body: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.body = body


def spell_status(status: str) -> str:
    """The API's own spelling, from that of any of Prolific's pages and files."""
    words = " ".join(re.findall(r"[^\W_]+", status.upper()))[:64]
    return "TIMED-OUT" if words == "TIMED OUT" else words


Status = Annotated[str, BeforeValidator(lambda status: spell_status(str(status)))]
Code = Annotated[str | None, BeforeValidator(lambda code: str(code or "").replace("\0", "").strip()[:100])]
PathPart = Annotated[str, Field(pattern=r"^[\w-]{1,64}$")]


class Reported(BaseModel):
    """A submission as Prolific reports it. A listing and a single submission name two fields differently."""

    id: PathPart
    prolific_pid: str | None = Field(None, validation_alias=AliasChoices("participant_id", "participant"))
    status: Status
    code: Code = Field(None, validation_alias=AliasChoices("study_code", "entered_code"))


class Detailed(Reported):
    bonus_payments: list[int]


class BonusSetUp(BaseModel):
    id: PathPart
    amount: int


class _Cost(BaseModel):
    currency: str = Field(
        pattern=r"^[A-Za-z]{3}$",
        validation_alias=AliasChoices(
            AliasPath("bonuses", "rewards", "currency"), AliasPath("rewards", "rewards", "currency")
        ),
    )


class _Page(BaseModel):
    results: list[Reported]
    next_page: str | None = Field(None, validation_alias=AliasPath("_links", "next", "href"))


Reply = TypeVar("Reply", bound=BaseModel)


def has_api_token() -> bool:
    return bool(_api_token())


def _timeout_seconds() -> float:
    try:
        seconds = float(os.environ.get("PROLIFIC_TIMEOUT_SECONDS") or 30)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds <= 300:
        raise UserError("PROLIFIC_TIMEOUT_SECONDS should be a number of seconds, up to 300.")
    return seconds


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _api_token() -> str:
    return os.environ.get("PROLIFIC_API_TOKEN", "").strip()


class Client:
    """`with Client() as prolific: ...`. It may be shared between threads."""

    def __init__(self, patient: bool = False) -> None:
        """A patient one waits out a rate limit for minutes, which a web request cannot."""
        self._attempts, self._longest_wait_seconds = _LONG_PATIENCE if patient else _BRIEF_PATIENCE
        if not has_api_token():
            raise UserError("Set PROLIFIC_API_TOKEN in the server's environment to use Prolific's API.")
        # The HTTP library's own complaint about a header would quote the token.
        if not re.fullmatch(r"[!-~]+", _api_token()):
            raise UserError("PROLIFIC_API_TOKEN holds a space or a character that no token has.")
        self._http = httpx.Client(
            base_url=os.environ.get("PROLIFIC_API_URL") or _API_URL,
            headers={"Authorization": f"Token {_api_token()}"},
            timeout=_timeout_seconds(),
            verify=_certificates(),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._http.close()

    def check_token(self) -> None:
        self._send("GET", "/users/me/")

    def has_study(self, study_id: str) -> bool:
        try:
            self._send("GET", f"/studies/{study_id}/")
        except Refused as refusal:
            if refusal.status not in (400, 403, 404):
                raise
            return False
        return True

    def currency(self, study_id: str) -> str:
        """From the study's costs, because Prolific documents none for the study itself."""
        return _read(self._send("GET", f"/studies/{study_id}/cost/"), _Cost).currency.upper()

    def submissions(self, study_id: str) -> Iterator[Reported]:
        # Pages are asked for by number, so that no link in a reply can lead the token elsewhere.
        for number in range(1, _MAX_PAGES + 1):
            query = {"study": study_id, "page": number, "page_size": _PAGE_SIZE, "ordering": "started_at"}
            page = _read(self._send("GET", "/submissions/", params=query), _Page)
            yield from page.results
            if page.next_page is None:
                return
        raise ProlificError(f"Prolific lists more than {_MAX_PAGES * _PAGE_SIZE:,} submissions in one study.")

    def submission(self, submission_id: str) -> Detailed:
        return _read(self._send("GET", f"/submissions/{submission_id}/"), Detailed)

    def approve(self, submission_ids: Sequence[str]) -> None:
        self._send("POST", "/submissions/bulk-approve/", json={"submission_ids": list(submission_ids)})

    def set_up_bonuses(self, study_id: str, lines: str) -> BonusSetUp:
        """Pays nothing."""
        body = {"study_id": study_id, "csv_bonuses": lines.strip()}
        return _read(self._send("POST", "/submissions/bonus-payments/", json=body), BonusSetUp)

    def pay_bonuses(self, set_up: BonusSetUp) -> None:
        """Prolific pays each time it is asked, so this is sent once, whatever comes back."""
        self._send("POST", f"/bulk-bonus-payments/{set_up.id}/pay/", once=True)

    def _send(self, method: str, path: str, once: bool = False, **request: Any) -> httpx.Response:
        attempts = 1 if once else self._attempts
        for attempt in range(1, attempts + 1):
            try:
                response = self._http.request(method, path, **request)
            except (httpx.ConnectError, httpx.ConnectTimeout, httpx.UnsupportedProtocol):
                raise Refused("Prolific could not be reached.") from None
            except httpx.TimeoutException:
                raise ProlificError("Prolific did not answer in time.") from None
            except httpx.HTTPError:
                raise ProlificError("The connection to Prolific broke before it had answered.") from None
            if response.is_success:
                return response
            wait = _wait_seconds(response, attempt)
            if response.status_code != 429 or attempt == attempts or wait > self._longest_wait_seconds:
                break
            time.sleep(wait)
        raise _failure(response)


def _wait_seconds(response: httpx.Response, attempt: int) -> float:
    asked = response.headers.get("Retry-After", "")
    return float(asked) if asked.isdecimal() else 2**attempt / 4


def _read(response: httpx.Response, shape: type[Reply]) -> Reply:
    try:
        return shape.model_validate_json(response.content)
    except ValidationError:
        raise ProlificError("Prolific's answer was not in the form that we expect.") from None


def _failure(response: httpx.Response) -> ProlificError:
    status = response.status_code
    try:
        error = response.json()["error"]
        said = _in_words(error.get("detail") or error["title"]).replace(_api_token(), "(the token)")
    except (ValueError, LookupError, TypeError, AttributeError):
        # This may come from a proxy in between, which cannot know what Prolific did.
        return ProlificError(f"Prolific answered with an error (HTTP {status}) and gave no reason.")
    reason = f"(HTTP {status}): {said[:300].rstrip('.')}."
    if status not in _REFUSING_STATUSES:
        return ProlificError(f"Prolific failed {reason}")
    advice = {401: " Check PROLIFIC_API_TOKEN.", 429: " Try again in a few minutes."}.get(status, "")
    return Refused(f"Prolific refused {reason}{advice}", status, said)


def _in_words(detail: Any) -> str:
    if isinstance(detail, dict):
        return "; ".join(f"{name}: {_in_words(value)}" for name, value in detail.items())
    if isinstance(detail, list):
        return " ".join(map(_in_words, detail))
    return " ".join(str(detail).replace("\0", "").split())
