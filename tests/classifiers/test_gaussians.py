import re
import subprocess
import sys

from support import ROOT


def test_the_winner_changes_from_two_gaussians_to_ten(tmp_path):
    command = [sys.executable, ROOT / "scripts/gaussians.py", "-o", tmp_path]
    table = subprocess.check_output(command, text=True)
    two, ten = zip(*re.findall(r"([\d.]+)% \| ([\d.]+)%", table), strict=True)

    linear, neighbour, centroid, bayes = map(float, two)
    assert max(neighbour, centroid) < linear
    assert abs(linear - bayes) < 1
    linear, neighbour, centroid, bayes = map(float, ten)
    assert max(linear, centroid) + 20 < neighbour < bayes
    assert {path.name for path in tmp_path.iterdir()} == {"gaussians-two.png", "gaussians-ten.png"}
