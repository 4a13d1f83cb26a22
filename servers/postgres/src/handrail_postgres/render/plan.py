"""A plan as a line for each node, after the few nodes that matter."""

from collections.abc import Iterator
from dataclasses import dataclass

from handrail_postgres.connection.session import Record
from handrail_postgres.plans import Explanation
from handrail_postgres.render.text import escaped, one_line
from handrail_postgres.sqltext import clip

_DETAILS = (
    *("Index Cond", "Recheck Cond", "TID Cond", "Hash Cond", "Merge Cond", "Join Filter", "Filter"),
    *("One-Time Filter", "Order By", "Sort Key", "Group Key"),
    *("Workers Planned", "Subplans Removed"),
    *("Rows Removed by Filter", "Rows Removed by Join Filter", "Heap Fetches", "Lossy Heap Blocks"),
)
_LONGEST_DETAIL = 300
_MOST_SIBLINGS = 12
_MOST_NAMED = 3
_COSTLY_SHARE = 0.1
_BAD_FACTOR = 10
_ROWS_THAT_MATTER = 100
# These read all their input before they return a row, so that no Limit above them cuts it short.
_READ_EVERYTHING = ("Sort", "Hash", "Aggregate")


@dataclass
class _Step:
    node: Record
    depth: int
    own: float
    """Its share of the time, or of the cost, without its children's."""
    may_stop_early: bool
    is_shown: bool
    number: int = 0

    def __str__(self) -> str:
        return f"#{self.number} {_name(self.node)}"


def explanation(found: Explanation) -> str:
    steps = list(_walk(found.plan["Plan"]))
    for number, step in enumerate(steps, 1):
        step.number = number
    lines = [_totals(found.plan), *_hypothetical(found, steps), *_findings(steps)]
    lines += [_line(step) for step in steps if step.is_shown]
    if hidden := sum(not step.is_shown for step in steps):
        lines.append(f"[{hidden:,} cheaper nodes under Append are left out; EXPLAIN has them all.]")
    return "\n".join([*lines, *([f"[{escaped(found.caveat)}]"] if found.caveat else [])])


def _walk(
    node: Record, depth: int = 0, scale: float = 1, *, early: bool = False, shown: bool = True
) -> Iterator[_Step]:
    children = node.get("Plans", [])
    scales = {id(child): _scale(node, child, scale) for child in children}
    weights = {id(child): _weight(child) * scales[id(child)] for child in children}
    yield _Step(node, depth, max(_weight(node) * scale - sum(weights.values()), 0), early, shown)

    kind = node["Node Type"]
    stops = kind in ("Limit", "Merge Join") or node.get("Join Type") in ("Semi", "Anti")
    early = stops or (early and kind not in _READ_EVERYTHING)
    heaviest = sorted(weights, key=lambda key: -weights[key])[:_MOST_SIBLINGS]
    kept = set(heaviest if "Append" in kind else weights)
    for child in children:
        is_subplan, is_shown = "Subplan Name" in child, shown and id(child) in kept
        yield from _walk(
            child, depth + 1, scales[id(child)], early=early or is_subplan, shown=is_shown
        )


def _weight(node: Record) -> float:
    """Milliseconds if the plan was run, else the cost of one run of the node."""
    if "Actual Loops" not in node:
        return float(node["Total Cost"])
    return float(node["Actual Total Time"] * node["Actual Loops"])


def _scale(parent: Record, child: Record, scale: float) -> float:
    """What turns a child's weight into its share of the whole, given its parent's `scale`."""
    if "Workers Launched" in parent:  # parallel loops overlap in time
        return float(1 / (parent["Workers Launched"] + 1))
    if "Actual Loops" in parent or not (_weight(child) and _runs_for_each_row(parent, child)):
        return scale
    # Only the parent's cost tells how often: it is what the other children leave of that.
    repeated = sum(_weight(one) for one in parent["Plans"] if _runs_for_each_row(parent, one))
    once = sum(map(_weight, parent["Plans"])) - repeated
    return scale * max(_weight(parent) - once, 0) / repeated


def _runs_for_each_row(parent: Record, child: Record) -> bool:
    if child["Parent Relationship"] == "SubPlan":
        return f"hashed {child['Subplan Name']}" not in parent.get("Filter", "")
    is_inner = (parent["Node Type"], child["Parent Relationship"]) == ("Nested Loop", "Inner")
    return is_inner and child["Node Type"] not in ("Materialize", "Memoize")


def _totals(plan: Record) -> str:
    root = plan["Plan"]
    if "Execution Time" not in plan:
        return f"Estimated cost {root['Total Cost']:,.0f}; not run (analyze=true measures it)."
    jit = plan.get("JIT", {}).get("Timing", {}).get("Total")
    return (
        f"Ran in {plan['Execution Time']:,.1f} ms{f' (JIT {jit:,.0f} ms)' if jit else ''},"
        f" planned in {plan['Planning Time']:,.1f} ms; cost {root['Total Cost']:,.0f}; blocks:"
        f" {root['Shared Hit Blocks']:,} cached, {root['Shared Read Blocks']:,} read."
    )


def _hypothetical(found: Explanation, steps: list[_Step]) -> Iterator[str]:
    used = {step.node.get("Index Name") for step in steps}
    for index in found.indexes:
        verdict = "used" if index["name"] in used else "not used"
        yield f"Hypothetical index {verdict} (~{index['size']}): {one_line(index['definition'])}"
    if found.indexes:
        yield f"Without hypothetical indexes the cost is {found.cost_without_indexes:,.0f}."


def _findings(steps: list[_Step]) -> Iterator[str]:
    total = sum(step.own for step in steps)
    ranked = sorted(steps, key=lambda step: -step.own)[:_MOST_NAMED]
    costly = [step for step in ranked if step.own >= total * _COSTLY_SHARE] or ranked[:1]
    if total:
        yield "Costliest: " + "; ".join(f"{step} {step.own / total:.0%}" for step in costly)
    # The deepest comes first among equals: an error is born there, and passed upwards.
    wrong = sorted(filter(_misjudgement, steps), key=lambda s: (-_misjudgement(s), -s.depth))
    if wrong:
        named = (
            f"{step} expected {step.node['Plan Rows']:,} rows, got {step.node['Actual Rows']:,.0f}"
            for step in wrong[:_MOST_NAMED]
        )
        yield f"Bad estimates: {'; '.join(named)}. ANALYZE or CREATE STATISTICS may mend them."


def _misjudgement(step: _Step) -> float:
    """By what factor the planner's row count was off, if by enough to mislead it; else 0."""
    node = step.node
    if not node.get("Actual Loops") or node["Node Type"] in ("BitmapAnd", "BitmapOr"):
        return 0
    expected, actual = max(node["Plan Rows"], 1), max(node["Actual Rows"], 1)
    factor = actual / expected if step.may_stop_early else max(actual / expected, expected / actual)
    matters = max(expected, actual) * node["Actual Loops"] >= _ROWS_THAT_MATTER
    return factor if matters and factor >= _BAD_FACTOR else 0


def _name(node: Record) -> str:
    source = node.get("Relation Name") or node.get("CTE Name") or node.get("Function Name")
    words = [
        "Subplan Name" in node and f"{node['Subplan Name']}:",
        node.get("Parallel Aware") and "Parallel",
        node.get("Partial Mode") != "Simple" and node.get("Partial Mode"),
        node.get("Strategy") != "Plain" and node.get("Strategy"),
        node["Node Type"],
        node.get("Join Type", "Inner") != "Inner" and f"({node['Join Type']})",
        node.get("Scan Direction") == "Backward" and "Backward",
        "Index Name" in node and f"using {node['Index Name']}",
        source and f"on {source}",
        node.get("Alias") != source and node.get("Alias"),
    ]
    return escaped(" ".join(word for word in words if word))


def _line(step: _Step) -> str:
    node = step.node
    line = f"{' ' * step.depth}{step} cost={node['Total Cost']:.0f} rows={node['Plan Rows']}"
    if loops := node.get("Actual Loops"):
        line += f" actual={node['Actual Rows']:.0f}" + (f" loops={loops}" if loops > 1 else "")
        line += f" own={step.own:.1f}ms"
    elif loops == 0:
        line += " never run"
    for key in filter(node.get, _DETAILS):
        value = ", ".join(node[key]) if isinstance(node[key], list) else str(node[key])
        line += f"; {key}: {clip(one_line(value), _LONGEST_DETAIL)}"
    batches = max(node.get("Hash Batches", 1), node.get("HashAgg Batches", 1))
    if node.get("Sort Space Type") == "Disk" or batches > 1:
        line += "; spilled to disk (work_mem is too small)"
    return line
