"""Tells which of a statement's tables have their rows filtered by row security."""

from handrail_postgres.guard.catalog import Reached, Step
from handrail_postgres.guard.objects import CatalogObject

_MAX_NAMED_TABLES = 5


def row_security_caveat(reached: Reached) -> str:
    """Return a note that names the filtered tables, or an empty string if there are none."""
    names = sorted(
        {
            found.display_name
            for found, step in reached.items()
            if found.row_security and _is_filtered(found, step, reached)
        }
    )
    if not names:
        return ""
    listed = ", ".join(names[:_MAX_NAMED_TABLES])
    if len(names) > _MAX_NAMED_TABLES:
        listed += " and others"
    return f"Row security filters {listed}: rows that the policies hide are not shown or counted."


def _is_filtered(table: CatalogObject, step: Step, reached: Reached) -> bool:
    """Return whether the table's policies apply to any role that may read it here."""
    if not step.source:
        return table.filters_current_role
    # A child's own policies do not apply when it is read through its parent.
    readers = [one for one in reached if step.reference in one.uses and one.noun != "table"]
    owners = [reader for reader in readers if reader.noun == "view" and reader.acts_as]
    if len(owners) < len(readers):  # the others read as their caller
        if table.filters_current_role:
            return True
        owners += [one for one in reached if one.noun == "function" and one.acts_as]
    return any(
        not one.bypasses_row_security and one.acts_as != table.exempt_owner for one in owners
    )
