"""A pytest plugin that removes the checker's conditions one at a time.

    pytest -p tests.kernel.mutation tests/kernel

Removing a condition can only change a test in which it fires, so each test is rerun once for each
condition that it sets off. The run fails if some condition can go with no test failing.
"""

import ast
import sys
from pathlib import Path

import pytest

from blackwell_exact.kernel import facts

PACKAGE = Path(facts.__file__).parents[1]
CONDITIONS = {
    (str(file), node.lineno)
    for file in [*PACKAGE.glob("kernel/**/*.py"), *PACKAGE.glob("language/*.py")]
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
    if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "require"
}
fired, removed, missed = set(), set(), set(CONDITIONS)
intact = facts.require


def watched(condition, failure, *values):
    if not condition:
        caller = sys._getframe(1)
        site = caller.f_code.co_filename, caller.f_lineno
        fired.add(site)
        if site not in removed:
            intact(False, failure, *values)


for name, module in list(sys.modules.items()):
    if name.startswith("blackwell_exact") and vars(module).get("require") is intact:
        module.require = watched


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    fired.clear()
    outcome = yield
    for site in sorted(fired & missed):
        removed.add(site)
        try:
            item.runtest()
        except (Exception, pytest.fail.Exception):
            missed.discard(site)
        finally:
            removed.clear()
    return outcome


def pytest_sessionfinish(session):
    if missed:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter):
    for file, line in sorted(missed):
        terminalreporter.line(f"{file}:{line}: no test fails without this condition")
    caught = len(CONDITIONS) - len(missed)
    terminalreporter.line(f"{caught} of the checker's {len(CONDITIONS)} conditions are needed")
