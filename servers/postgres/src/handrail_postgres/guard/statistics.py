"""Recognises the reads of pg_stats that cannot return sampled password hashes."""

from handrail_postgres.guard.parser import Node
from handrail_postgres.guard.rules import SECRET_TABLES

# For two columns of pg_stats, the values that they have in the rows that may hold secrets.
_SECRET_VALUES = {"schemaname": {"pg_catalog"}, "tablename": set(SECRET_TABLES)}


def filters_out_secrets(select: Node) -> bool:
    """Return whether a SELECT reads pg_stats with a WHERE that excludes every secret table.

    The view is a security barrier, so such a condition runs before any that could leak a value.
    """
    tables = [table for source in select.get("fromClause", ()) for table in _tables(source)]
    statistics = [table for table in tables if table["relname"] == "pg_stats"]
    if len(statistics) != 1:
        return False
    alias = statistics[0].get("alias", {})
    if "colnames" in alias:  # the columns are renamed, so their names prove nothing
        return False
    name = alias.get("aliasname", "pg_stats")
    return any(_excludes_secrets(test, name) for test in _and_terms(select["whereClause"]))


def _tables(source: Node) -> list[Node]:
    """Return the tables of one item of FROM, except those whose columns a join renames."""
    join = source.get("JoinExpr")
    if join and not join.keys() & {"alias", "usingClause", "isNatural"}:  # these rename columns
        return [*_tables(join["larg"]), *_tables(join["rarg"])]
    return [source["RangeVar"]] if "RangeVar" in source else []


def _and_terms(condition: Node) -> list[Node]:
    """Split a condition at its top-level ANDs."""
    both = condition.get("BoolExpr", {})
    return list(both["args"]) if both.get("boolop") == "AND_EXPR" else [condition]


def _excludes_secrets(condition: Node, table: str) -> bool:
    """Return whether a condition, such as `tablename = 'orders'`, rules out the secret rows.

    It must compare the `schemaname` or `tablename` of `table` with constants, by =, <> or IN.
    """
    match condition:
        case {
            "A_Expr": {
                "kind": "AEXPR_OP" | "AEXPR_IN",
                "name": [{"String": {"sval": "=" | "<>" as operator}}],
                "lexpr": {"ColumnRef": {"fields": [*qualifier, {"String": {"sval": column}}]}},
                "rexpr": right,
            }
        } if column in _SECRET_VALUES and qualifier in ([], [{"String": {"sval": table}}]):
            items = right["List"]["items"] if "List" in right else [right]
            values = {item.get("A_Const", {}).get("sval", {}).get("sval") for item in items}
            secret = _SECRET_VALUES[column]
            if operator == "<>":
                return secret <= values
            # None stands for an item that is not a constant, and so could have any value.
            return None not in values and values.isdisjoint(secret)
        case _:
            return False
