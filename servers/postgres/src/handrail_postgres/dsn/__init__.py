"""Reads connection strings (DSNs) and libpq's variables. Nothing here connects to a database."""
