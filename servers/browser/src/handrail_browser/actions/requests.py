"""Fetches the details of a logged request from the browser."""

from handrail_browser import driver
from handrail_browser.session.tab import Tab
from handrail_browser.session.traffic import LoggedRequest
from handrail_core import NotFoundError


def find_request(tab: Tab, number: int) -> LoggedRequest:
    """Return the request that has a number in a tab's log."""
    for entry in tab.traffic.log:
        if entry.number == number:
            return entry
    raise NotFoundError(f"there is no request {number}.", "browser_network_requests lists them.")


def response_of(entry: LoggedRequest) -> "driver.Response":
    """Return a request's response. Raise if it is pending or has failed."""
    if entry.response is None:
        raise NotFoundError("the request has no response.")
    return entry.response


async def read_body(response: "driver.Response") -> bytes:
    """Return a response's body. Raise if the browser has not kept it."""
    try:
        return await response.body()
    except driver.Error as error:
        problem = "the browser keeps no body of a redirect or an earlier page."
        raise NotFoundError(problem) from error
