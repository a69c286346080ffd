import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "deep", settings.get_profile("quick"), max_examples=2000, derandomize=False
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture
def blackwell(tmp_path):
    """Run the command as a user would, in an empty folder unless told otherwise."""

    def run(*arguments, cwd=tmp_path, **options):
        command = [sys.executable, "-m", "blackwell_exact", *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, **options)
        assert "Traceback" not in done.stderr, done.stderr
        return done

    return run
