"""Tells a harmless read of pg_stats from one that could see samples of password hashes."""

from handrail_postgres.guard.parser import Node
from handrail_postgres.guard.rules import SECRET_TABLES

_SECRET_WHEN = {"schemaname": {"pg_catalog"}, "tablename": set(SECRET_TABLES)}


def narrows_statistics(select: Node) -> bool:
    """Whether this SELECT reads pg_stats, under a condition that no secret table meets.

    The view is a security barrier, so such a condition is applied before any that could leak.
    """
    tables = [table for source in select.get("fromClause", ()) for table in _tables(source)]
    statistics = [table for table in tables if table["relname"] == "pg_stats"]
    if len(statistics) != 1 or "colnames" in (alias := statistics[0].get("alias", {})):
        return False
    name = alias.get("aliasname", "pg_stats")
    return any(_excludes_secrets(test, name) for test in _conjuncts(select["whereClause"]))


def _tables(source: Node) -> list[Node]:
    join = source.get("JoinExpr")
    if join and not join.keys() & {"alias", "usingClause", "isNatural"}:  # these rename columns
        return [*_tables(join["larg"]), *_tables(join["rarg"])]
    return [source["RangeVar"]] if "RangeVar" in source else []


def _conjuncts(condition: Node) -> list[Node]:
    both = condition.get("BoolExpr", {})
    return list(both["args"]) if both.get("boolop") == "AND_EXPR" else [condition]


def _excludes_secrets(condition: Node, table: str) -> bool:
    match condition:
        case {
            "A_Expr": {
                "kind": "AEXPR_OP" | "AEXPR_IN",
                "name": [{"String": {"sval": "=" | "<>" as operator}}],
                "lexpr": {"ColumnRef": {"fields": [*qualifier, {"String": {"sval": column}}]}},
                "rexpr": right,
            }
        } if column in _SECRET_WHEN and qualifier in ([], [{"String": {"sval": table}}]):
            items = right["List"]["items"] if "List" in right else [right]
            values = {item.get("A_Const", {}).get("sval", {}).get("sval") for item in items}
            secret = _SECRET_WHEN[column]
            return secret <= values if operator == "<>" else values.isdisjoint({None, *secret})
        case _:
            return False
