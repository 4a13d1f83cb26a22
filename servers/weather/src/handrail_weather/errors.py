"""Map the failures of the NWS API to errors that say what happened and what to do next."""

from collections.abc import Awaitable
from http import HTTPStatus
from typing import TypeVar

from pydantic import ValidationError

from handrail_core import DeniedError, HandrailError, NotFoundError, UnavailableError
from handrail_core.http import HttpResponse

ResultT = TypeVar("ResultT")


class MarinePointError(NotFoundError):
    """The point is on the water. NWS has grid numbers for it, but no worded forecast."""


async def result_or_error(request: Awaitable[ResultT]) -> ResultT | HandrailError:
    """Return a request's error instead of raising it, for an answer that can do without it."""
    try:
        return await request
    except HandrailError as error:
        return error


def raise_for_failure(response: HttpResponse) -> None:
    """Raise the error that a failed response stands for. Do nothing if it is a success."""
    if response.status == HTTPStatus.FORBIDDEN:
        raise DeniedError(
            "NWS's firewall turned the request away (403).",
            "This happens after many quick requests, and on some networks. Retry in a minute.",
        )
    if has_problem(response, "ForecastGridExpired"):
        raise UnavailableError(
            "the local forecast office has an outage: its forecast has expired.",
            "Try again in an hour. get_alerts and get_current_conditions do not depend on it.",
        )
    response.checked()  # The core maps the ordinary HTTP statuses.


def has_problem(response: HttpResponse, problem_type: str) -> bool:
    """Return whether the request failed with this problem type, which NWS names in the body."""
    return not response.ok and problem_type in response.text


def malformed_response(error: ValidationError) -> UnavailableError:
    """Return the error for a response that does not fit our models, naming the bad field."""
    first_error = error.errors()[0]
    field = ".".join(str(part) for part in first_error["loc"])
    return UnavailableError(
        f"NWS's answer is incomplete or malformed at {field!r}.", "Try again in a few minutes."
    )


def outside_the_us(place_name: str) -> NotFoundError:
    """Return the error for a point that NWS does not cover."""
    return NotFoundError(
        f"{place_name} is outside the United States and its waters, which are all that NWS covers.",
        "Check the order and signs of the coordinates: mainland longitudes are negative.",
    )
