"""Render a user's profile."""

from handrail_github.records import Record
from handrail_github.render.text import inline

_PROFILE_FIELDS = ("login", "name", "email", "company", "location", "html_url")


def render_profile(user: Record) -> str:
    """Return one line for each field of the profile that is filled in."""
    lines = [f"{name}: {inline(user.text(name))}" for name in _PROFILE_FIELDS if user.get(name)]
    return "\n".join(lines)
