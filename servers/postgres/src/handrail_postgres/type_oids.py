"""The OIDs of the built-in types that get special treatment. They are the same in every version."""

BOOLEAN = 16
BIGINT = 20
SMALLINT = 21
INTEGER = 23
OID = 26
NUMERIC = 1700
UUID = 2950

INTEGERS = (SMALLINT, INTEGER, BIGINT)
FLOATS = (700, 701)  # real, double precision
TEXTS = (19, 25, 1042, 1043)  # name, text, char, varchar
TIMES = (1082, 1083, 1114, 1184, 1186, 1266)  # date, time, timestamp, timestamptz, interval, timetz
JSONS = (114, 3802)  # json, jsonb
RANGES = (3904, 3906, 3908, 3910, 3912, 3926)  # of int4, numeric, timestamp(tz), date and int8
VARYING_TEXTS = (25, 1043)  # text, varchar

NEVER_FREE_TEXT = frozenset({*INTEGERS, *FLOATS, *TIMES, OID, BOOLEAN, NUMERIC, UUID})
"""The types whose values are printed in a fixed form, which needs no quoting or escaping."""
