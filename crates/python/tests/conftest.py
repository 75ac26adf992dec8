"""Tests of the installed package. `SFD` is the path of a binary built from the same source."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture
def sfd(tmp_path, monkeypatch):
    binary = Path(os.environ["SFD"]).resolve()
    monkeypatch.chdir(tmp_path)
    return lambda line: subprocess.check_output([binary, *line.split(), "--quiet"])


@pytest.fixture
def points(sfd):
    """A box in survey coordinates, also in `box.npy`."""
    random = np.random.default_rng(1)
    box = random.random((6000, 3))
    box[np.arange(6000), np.arange(6000) % 3] = np.arange(6000) % 2
    box = box * [3, 2, 1.5] + [5e5, 4e6, 100]
    np.save("box.npy", box)
    return box
