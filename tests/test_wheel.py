import os
import subprocess
import sys
import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_a_built_wheel_audits_its_bundled_examples_outside_the_checkout(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    assert (tmp_path / "site/blackwell_exact/py.typed").exists()
    # -S leaves out the .pth files through which an editable install would find the checkout.
    others = [place for place in sys.path if Path(place).resolve() != ROOT.resolve()]
    path = os.pathsep.join([str(tmp_path / "site"), *others])

    def blackwell(*arguments):
        command = [sys.executable, "-S", "-m", "blackwell_exact", *arguments]
        return subprocess.check_output(
            command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": path}, text=True
        )

    assert blackwell("--version").strip() in Path(wheel).name
    blackwell("examples", "copied")
    report = blackwell(
        "audit", "copied/two-positions.yaml", "--certificates", "proofs", "--html", "a.html"
    )
    assert "two-positions  PROVED" in report
    assert " 0 invalid" in blackwell("check", "proofs")
    assert '"for_all"' in blackwell("audit", "--schema")
