import os
import re
import subprocess
from typing import NamedTuple

import pytest

LEAN = os.environ.get("BLACKWELL_LEAN")  # a Lean on the path may be of any version


class Checked(NamedTuple):
    status: int
    output: str
    axioms: dict  # by theorem

    @property
    def accepted(self):
        return {name for name, used in self.axioms.items() if "sorryAx" not in used}


@pytest.fixture
def lean():
    """Run Lean on a file. If BLACKWELL_LEAN names a program that is missing, the test fails."""
    if not LEAN:
        pytest.skip("BLACKWELL_LEAN is not set; see docs/lean.md")

    def check(file):
        done = subprocess.run([LEAN, file], capture_output=True, encoding="utf-8")
        pattern = r"^'Proved\.«?(.*?)»?' (?:depends on axioms: \[([^]]*)\]|does not depend)"
        found = re.findall(pattern, done.stdout, re.MULTILINE)
        axioms = {name: set(re.findall(r"[\w.]+", used)) for name, used in found}
        return Checked(done.returncode, done.stdout + done.stderr, axioms)

    return check
