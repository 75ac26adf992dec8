"""Tests of the `sfd` binary against other programs. `SFD` is its path."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path[:0] = [str(Path(__file__).parents[1] / folder) for folder in ("", "inspection", "reference")]


@pytest.fixture
def sfd(tmp_path, monkeypatch):
    binary = Path(os.environ["SFD"]).resolve()
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: subprocess.run([binary, *arguments], check=True, stdout=subprocess.PIPE).stdout


@pytest.fixture
def box():
    random = np.random.default_rng(0)
    points = random.uniform(-1, 1, (10_000, 3))
    points[np.arange(10_000), random.integers(3, size=10_000)] = random.choice([-1, 1], 10_000)
    return points * [1, 0.6, 0.3] + random.normal(0, 0.003, points.shape)
