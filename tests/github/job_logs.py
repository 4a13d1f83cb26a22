"""Logs in the forms of several tools, within a runner's lines. They are written, not recorded."""

from tests.github.world import job_log


def passing(form, many=60):
    return "\n".join(form.format(number) for number in range(many))


PYTEST = f"""\
test_cart.py::test_total FAILED                 [  1%]
{passing("test_cart.py::test_error_is_raised[{}] PASSED  [ 50%]")}
=================== FAILURES ===================
__________________ test_total __________________
{passing("        step({})", 20)}
>       assert total(items) == 11
\x1b[1m\x1b[31mE       assert 10 == 11\x1b[0m

test_cart.py:6: AssertionError
{passing("captured output {}")}
>   return item["qty"]
E   KeyError: 'qty'

cart.py:3: KeyError
{passing("src/module{}.py   10   0   100%")}
FAILED test_cart.py::test_total - assert 10 ...
========= 2 failed, 60 passed in 0.72s ========="""
JEST_CASE = """\
  ● cart › {0}

    expect(received).toBe(expected) // Object.is equality

    Expected: {1}
    Received: 10

      4 | test("{0}", () => {{
      5 |   const cart = new Cart();
    > 6 |   expect(cart.total()).toBe({1});
        |                        ^
      7 | }});
      8 |
      9 | // more

      at Object.toBe (src/cart.test.js:{1}:24)
"""
JEST = f"""\
FAIL src/cart.test.js
{JEST_CASE.format("adds", 11)}
{JEST_CASE.format("removes", 12)}
{passing("PASS src/other{}.test.js")}
Tests:       2 failed, 60 passed, 62 total"""
GO = f"""\
# example.com/shop/tax
tax/tax.go:12:9: undefined: rate
{passing("ok  example.com/shop/p{} 0.01s")}
=== RUN   TestTotal
    cart_test.go:14: got 10, want 11
--- FAIL: TestTotal (0.00s)
{passing("--- PASS: TestOther{} (0.00s)")}
FAIL example.com/shop/tax [build failed]"""
CARGO = f"""\
test cart::total ... FAILED
{passing("test cart::case_{} ... ok")}
---- cart::total stdout ----
thread 'cart::total' panicked at src/cart.rs:42:5:
assertion `left == right` failed
  left: 10
 right: 11
test result: FAILED. 60 passed; 1 failed
\x1b[1m\x1b[91merror\x1b[0m\x1b[1m:\x1b[0m test failed, to rerun pass `--lib`"""
GRADLE = f"""\
e: file:///work/src/Tax.kt:8:5 Unresolved reference 'rate'.
{passing("> Task :lib{}:compileJava")}
CartTest > total() FAILED
    org.opentest4j.AssertionFailedError at CartTest.java:14
{passing("> Task :lib{}:test")}
FAILURE: Build failed with an exception.

* What went wrong:
Execution failed for task ':cart:test'.
BUILD FAILED in 41s"""
TSC = """\
##[error]src/cart.ts(6,3): error TS2322: Type 'string' is not assignable to type 'number'.
##[error]src/tax.ts(2,10): error TS2305: Module './rates' has no exported member 'rate'."""

GO_PARALLEL = f"""\
=== RUN   TestTotal
    cart_test.go:14: got 10, want 11
{passing("=== RUN   TestOther{}")}
    other_test.go:9: harmless
{passing("--- PASS: TestOther{} (0.00s)")}
--- FAIL: TestTotal (0.00s)"""

DOTNET = f"""\
  Failed Shop.CartTests.Total [12 ms]
  Error Message:
   Assert.Equal() Failure
Expected: 11
  Stack Trace:
     at Shop.CartTests.Total() in /work/CartTests.cs:line 14
{passing("  Passed Shop.CartTests.Other{} [1 ms]")}"""

EXPECTED_FAILURES = f"""\
{passing("XFAIL test_cart.py::test_harmless[{}] - ValueError: known")}
{passing("collecting {}")}
FAILED test_cart.py::test_total"""

WIDE_COMPILER = f"""\
{passing("g++ -c part{}.cc" + " -Iinclude" * 190, 6)}
cart.cc:3:1: error: 'rate' was not declared
{passing("note: candidate {}" + " <T>" * 450, 9)}
make: *** [all] Error 2"""

# Each tool's output, and what a reader needs of it.
TOOLS = {
    "pytest": (PYTEST, ["assert 10 == 11", "test_cart.py:6", 'item["qty"]', "2 failed"]),
    "jest": (JEST, ["Expected: 11", "Expected: 12", "cart.test.js:12:24", "2 failed"]),
    "go": (GO, ["tax.go:12:9: undefined", "got 10, want 11"]),
    "go in parallel": (GO_PARALLEL, ["got 10, want 11", "FAIL: TestTotal"]),
    "dotnet": (DOTNET, ["CartTests.Total [", "Expected: 11", "CartTests.cs:line 14"]),
    "own group": (f"##[group]Run tests\nError: inside\n{passing('{}', 99)}", ["Error: inside"]),
    "set -x": (f"The tree is dirty\n+ exit 1\n{passing('Cache hits {}', 300)}", ["is dirty"]),
    "xfail": (EXPECTED_FAILURES, ["FAILED test_cart.py::test_total"]),
    "g++": (WIDE_COMPILER, ["'rate' was not declared", "make: ***"]),
    "cargo": (CARGO, ["src/cart.rs:42:5", "right: 11"]),
    "gradle": (GRADLE, ["Tax.kt:8:5", "CartTest.java:14", "task ':cart:test'"]),
    "tsc": (TSC, ["TS2322", "TS2305"]),
}


def around(output):
    """A whole job. Whatever says `harmless` is not why it failed."""
    text = f"""\
##[group]Run ./install
##[endgroup]
ERROR: harmless, pip's dependency resolver has doubts
{passing("Downloading {}")}
##[group]Run ./check
\x1b[36;1m./check || echo "##[error]ERROR: it failed"\x1b[0m
shell: /usr/bin/bash -e {{0}}
##[endgroup]
{output}
##[error]Process completed with exit code 1.
Post job cleanup.
Print service container logs: harmless
{passing("ERROR:  harmless, duplicate key {}")}"""
    lines = text.split("\n")
    return job_log(len(lines), dict(enumerate(lines, 1)))
