"""What many tests share: paths, running the program, and skipping with a reason."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "samples"
VIRTUAL_MIC = ROOT / "scripts" / "virtual-mic"
TIMBREL = [sys.executable, "-m", "timbrel"]


def run(*arguments, **options):
    """Runs the real program and returns the finished process."""
    options = {"capture_output": True, "text": True, "timeout": 300, **options}
    return subprocess.run([*TIMBREL, *map(str, arguments)], **options)


def require(program, package=None):
    """Skips the test when a system program is missing. CI fails on any skip."""
    if not shutil.which(program):
        pytest.skip(f"needs {program} (Debian package {package or program})")
