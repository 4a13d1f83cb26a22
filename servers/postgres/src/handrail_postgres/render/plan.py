"""Writes the reply of `explain_query`: a summary of what matters, then one line for each node."""

from collections.abc import Iterator
from dataclasses import dataclass

from handrail_core.output import escape_unprintable, note
from handrail_core.text.lines import shorten
from handrail_postgres.connection.session import Record
from handrail_postgres.operations.plans import Explanation
from handrail_postgres.render.text import sql_on_one_line

# The properties of a node that are shown on its line, in this order.
_DETAILS = (
    "Index Cond", "Recheck Cond", "TID Cond", "Hash Cond", "Merge Cond", "Join Filter", "Filter",
    "One-Time Filter", "Order By", "Sort Key", "Group Key", "Workers Planned", "Subplans Removed",
    "Rows Removed by Filter", "Rows Removed by Join Filter", "Heap Fetches", "Lossy Heap Blocks",
)  # fmt: skip
_MAX_DETAIL_CHARS = 300
_MAX_APPEND_CHILDREN = 12
_MAX_NODES_IN_SUMMARY = 3
_MIN_COSTLY_SHARE = 0.1
_MIN_BAD_ESTIMATE_FACTOR = 10
_MIN_BAD_ESTIMATE_ROWS = 100
# These read all their input before they return a row, so a Limit above them saves nothing below.
_BLOCKING_NODES = ("Sort", "Hash", "Aggregate")


@dataclass
class _Step:
    """One node of the plan, with what we have worked out about it."""

    node: Record
    depth: int
    own_weight: float
    """Its time, or its cost if the plan was not run, without that of its children."""
    may_stop_early: bool
    """Whether a node above it may stop reading before its last row."""
    is_shown: bool
    number: int = 0

    def __str__(self) -> str:
        return f"#{self.number} {_node_name(self.node)}"


def explanation(found: Explanation) -> str:
    """Return a plan as text."""
    steps = list(_flatten(found.plan["Plan"]))
    for number, step in enumerate(steps, 1):
        step.number = number
    shown = [step for step in steps if step.is_shown]
    lines = [
        _totals(found),
        *_hypothetical_indexes(found, steps),
        *_costliest(steps),
        *_bad_estimates(steps),
        *map(_node_line, shown),
    ]
    if hidden := len(steps) - len(shown):
        lines.append(f"[{hidden:,} cheaper nodes under Append are left out; EXPLAIN has them all.]")
    if found.caveat:
        lines.append(note(found.caveat))
    return "\n".join(lines)


def _flatten(
    node: Record,
    depth: int = 0,
    scale: float = 1,
    *,
    may_stop_early: bool = False,
    is_shown: bool = True,
) -> Iterator[_Step]:
    """Yield a step for a node and for all below it, depth first.

    `scale` converts the node's weight into its part of the whole plan's weight.
    """
    children = node.get("Plans", [])
    scales = [_child_scale(node, child, scale) for child in children]
    weights = [_weight(child) * factor for child, factor in zip(children, scales, strict=True)]
    own_weight = max(_weight(node) * scale - sum(weights), 0)
    yield _Step(node, depth, own_weight, may_stop_early, is_shown)

    kind = node["Node Type"]
    stops_early = kind in ("Limit", "Merge Join") or node.get("Join Type") in ("Semi", "Anti")
    children_may_stop = stops_early or (may_stop_early and kind not in _BLOCKING_NODES)
    # An Append may have a child for each of thousands of partitions. Show only the heaviest.
    heaviest_first = sorted(range(len(children)), key=lambda index: -weights[index])
    kept = set(heaviest_first[:_MAX_APPEND_CHILDREN] if "Append" in kind else heaviest_first)
    for index, child in enumerate(children):
        yield from _flatten(
            child,
            depth + 1,
            scales[index],
            may_stop_early=children_may_stop or "Subplan Name" in child,
            is_shown=is_shown and index in kept,
        )


def _weight(node: Record) -> float:
    """Return a node's total milliseconds if the plan was run, or else the cost of one run."""
    if "Actual Loops" not in node:
        return float(node["Total Cost"])
    return float(node["Actual Total Time"] * node["Actual Loops"])


def _child_scale(parent: Record, child: Record, parent_scale: float) -> float:
    """Return the factor that converts a child's weight into its part of the whole plan's."""
    if "Workers Launched" in parent:  # the workers and the leader run at the same time
        return float(1 / (parent["Workers Launched"] + 1))
    if "Actual Loops" in parent or not _weight(child) or not _runs_for_each_row(parent, child):
        return parent_scale
    # An estimated plan does not say how often the child runs. So the repeated children share what
    # is left of the parent's cost after the children that run once.
    repeated = sum(_weight(one) for one in parent["Plans"] if _runs_for_each_row(parent, one))
    once = sum(map(_weight, parent["Plans"])) - repeated
    return parent_scale * max(_weight(parent) - once, 0) / repeated


def _runs_for_each_row(parent: Record, child: Record) -> bool:
    """Return whether the parent runs this child again for each of its rows."""
    if child["Parent Relationship"] == "SubPlan":
        return f"hashed {child['Subplan Name']}" not in parent.get("Filter", "")
    is_inner = parent["Node Type"] == "Nested Loop" and child["Parent Relationship"] == "Inner"
    return is_inner and child["Node Type"] not in ("Materialize", "Memoize")


def _totals(found: Explanation) -> str:
    """Return the first line: the total cost, and the times and blocks if the plan was run."""
    plan = found.plan
    root = plan["Plan"]
    if found.is_write:
        return f"Estimated cost {root['Total Cost']:,.0f}; not run. Triggers are not counted."
    if "Execution Time" not in plan:
        return f"Estimated cost {root['Total Cost']:,.0f}; not run (analyze=true measures it)."
    jit_time = plan.get("JIT", {}).get("Timing", {}).get("Total")
    jit = f" (JIT {jit_time:,.0f} ms)" if jit_time else ""
    return (
        f"Ran in {plan['Execution Time']:,.1f} ms{jit},"
        f" planned in {plan['Planning Time']:,.1f} ms; cost {root['Total Cost']:,.0f}; blocks:"
        f" {root['Shared Hit Blocks']:,} cached, {root['Shared Read Blocks']:,} read."
    )


def _hypothetical_indexes(found: Explanation, steps: list[_Step]) -> Iterator[str]:
    """Yield whether the plan uses each hypothetical index, and the cost without them."""
    used = {step.node.get("Index Name") for step in steps}
    for index in found.indexes:
        verdict = "used" if index["name"] in used else "not used"
        definition = sql_on_one_line(index["definition"])
        yield f"Hypothetical index {verdict} (~{index['size']}): {definition}"
    if found.indexes:
        yield f"Without hypothetical indexes the cost is {found.cost_without_indexes:,.0f}."


def _costliest(steps: list[_Step]) -> Iterator[str]:
    """Yield a line that names the nodes with the largest share of the time or cost."""
    total = sum(step.own_weight for step in steps)
    if not total:
        return
    ranked = sorted(steps, key=lambda step: -step.own_weight)[:_MAX_NODES_IN_SUMMARY]
    costly = [step for step in ranked if step.own_weight >= total * _MIN_COSTLY_SHARE]
    shares = (f"{step} {step.own_weight / total:.0%}" for step in costly or ranked[:1])
    yield f"Costliest: {'; '.join(shares)}"


def _bad_estimates(steps: list[_Step]) -> Iterator[str]:
    """Yield a line that names the nodes whose row counts the planner got most wrong, if any."""
    wrong = [step for step in steps if _estimate_error(step)]
    if not wrong:
        return
    # Among equal errors the deepest comes first, because an error starts there and spreads up.
    wrong.sort(key=lambda step: (-_estimate_error(step), -step.depth))
    named = (
        f"{step} expected {step.node['Plan Rows']:,} rows, got {step.node['Actual Rows']:,.0f}"
        for step in wrong[:_MAX_NODES_IN_SUMMARY]
    )
    yield f"Bad estimates: {'; '.join(named)}. ANALYZE or CREATE STATISTICS may fix them."


def _estimate_error(step: _Step) -> float:
    """Return the factor by which the estimated row count was off, or 0 if it does not matter."""
    node = step.node
    if not node.get("Actual Loops") or node["Node Type"] in ("BitmapAnd", "BitmapOr"):
        return 0  # these have no actual row count
    expected = max(node["Plan Rows"], 1)
    actual = max(node["Actual Rows"], 1)
    factor = actual / expected
    if not step.may_stop_early:  # otherwise too few rows are no sign of a bad estimate
        factor = max(factor, expected / actual)
    has_enough_rows = max(expected, actual) * node["Actual Loops"] >= _MIN_BAD_ESTIMATE_ROWS
    return factor if has_enough_rows and factor >= _MIN_BAD_ESTIMATE_FACTOR else 0


def _node_name(node: Record) -> str:
    """Return a node's name much as psql shows it, such as `Index Scan using i on orders o`."""
    words = []
    if "Subplan Name" in node:
        words.append(f"{node['Subplan Name']}:")
    if node.get("Parallel Aware"):
        words.append("Parallel")
    if node.get("Partial Mode", "Simple") != "Simple":
        words.append(node["Partial Mode"])
    if node.get("Strategy", "Plain") != "Plain":
        words.append(node["Strategy"])
    words.append(node["Operation"] if node["Node Type"] == "ModifyTable" else node["Node Type"])
    if node.get("Join Type", "Inner") != "Inner":
        words.append(f"({node['Join Type']})")
    if node.get("Scan Direction") == "Backward":
        words.append("Backward")
    return escape_unprintable(" ".join([*words, *_source_words(node)]))


def _source_words(node: Record) -> Iterator[str]:
    """Yield the words that name the index and the table that a node reads, and its alias."""
    if "Index Name" in node:
        yield f"using {node['Index Name']}"
    source = node.get("Relation Name") or node.get("CTE Name") or node.get("Function Name")
    if source:
        yield f"on {source}"
    if node.get("Alias", source) != source:
        yield node["Alias"]


def _node_line(step: _Step) -> str:
    """Return a node's line: its name, estimates, measurements and conditions."""
    node = step.node
    indent = " " * step.depth
    line = f"{indent}{step} cost={node['Total Cost']:.0f} rows={node['Plan Rows']}"
    loops = node.get("Actual Loops")
    if loops == 0:
        line += " never run"
    elif loops is not None:
        line += f" actual={node['Actual Rows']:.0f}"
        if loops > 1:
            line += f" loops={loops}"
        line += f" own={step.own_weight:.1f}ms"
    for key in _DETAILS:
        if value := node.get(key):
            text = ", ".join(value) if isinstance(value, list) else str(value)
            line += f"; {key}: {shorten(sql_on_one_line(text), _MAX_DETAIL_CHARS)}"
    batches = max(node.get("Hash Batches", 1), node.get("HashAgg Batches", 1))
    if node.get("Sort Space Type") == "Disk" or batches > 1:
        line += "; spilled to disk (work_mem is too small)"
    return line
