"""Decides whether a statement may run.

`grammar` checks that the text is one read, and lists the names that it uses. `catalog` follows
those names to every object that the statement could run or read. `objects` and `rules` judge each
object, and `verdict` refuses the statement or chooses the role that runs it. `closed` adds the
columns of --deny, and `row_security` tells the reader which tables are filtered.
"""
