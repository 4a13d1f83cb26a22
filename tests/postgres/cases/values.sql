-- One expression a line. Each must read as psql prints it.
'2025-03-01'::timestamp
'2025-03-01 12:00:00.123456+05:30'::timestamptz
'0044-03-15 BC'::date
'infinity'::date
'-infinity'::timestamptz
'24:00'::time
'01:02:03+05:45'::timetz
'1 year 2 mons'::interval
'-1 days +02:03:00.5'::interval
'294276-01-01'::timestamp
'NaN'::float8
'-Infinity'::float4
'-0'::float8
1e100::float8
0.1::float4
1.50
'NaN'::numeric
123456789012345678901234567890.000000000000000000001
9223372036854775807
12.5::money
1.25::small
'{"a": 0.12345678901234567890123, "b": [1e400]}'::jsonb
'{"a":1,  "a":2}'::json
'[1, "a"]'::jsonb
'"text"'::jsonb
'$.a[*]'::jsonpath
'<a b="c"/>'::xml
'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid
'\x00ff'::bytea
B'0101'
'a'::char(3)
'x'::"char"
'é😀中'
E'a\tb\r\nc'
'a|b'
' a '
'back\slash'
'10.0.0.1/8'::inet
'::1'::cidr
'08:00:2b:01:02:03'::macaddr
'0/16B3748'::pg_lsn
'(1,2)'::tid
'[0:1]={1,NULL}'::int[]
'{{"a b",""},{NULL,"NULL"}}'::text[]
ARRAY['1 mon'::interval]
'{}'::date[]
'[1,5]'::int4range
'empty'::daterange
'[2024-01-01,)'::tsrange
'{[1,2),[5,6)}'::int4multirange
'glad'::mood
ARRAY['glad'::mood]
ROW(1, 'a "b"')::pair
ROW(1, NULL)
ARRAY[ROW(1, 'a')]
'a=>NULL'::hstore
'(1,2)'::point
'[(0,0),(1,1)]'::lseg
to_tsvector('simple', 'a b')
'a & b'::tsquery
'pg_class'::regclass
'1 2'::oidvector
'5'::xid8
pg_sleep(0)
makeaclitem(0, 10, 'SELECT', false)
