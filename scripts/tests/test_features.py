"""Histograms against PCL's tools, which also have to load our PCD files, and ISS against Open3D."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

sys.path.insert(0, str(Path(__file__).parents[1] / "features"))

import agreement
from common import Sfd


@pytest.fixture
def binary():
    return Sfd(os.environ["SFD"])


@pytest.fixture
def points(box):
    # Off the origin, which is PCL's viewpoint, and exact in its single precision.
    return (box[:3000] + [0.5, 1, 2]).astype(np.float32).astype(np.float64)


def test_histograms_match_pcls(binary, points, tmp_path):
    differences = agreement.histograms(binary, points, tmp_path)
    assert {method: found.shape for method, found in differences.items()} == {
        "pfh": (3000, 125),
        "fpfh": (3000, 33),
        "fpfh untied": (3000, 33),
        "vfh": (1, 308),
    }
    # A tie spreads through FPFH's blending, so bin for bin it is compared without them.
    assert differences.pop("fpfh").mean() < agreement.SAME
    assert (differences["fpfh untied"] < agreement.SAME).mean() > 0.999
    for method, found in differences.items():
        assert (found < agreement.SAME).mean() > 0.99 and found.mean() < 1e-3, method


def test_iss_matches_open3ds(binary, points, tmp_path):
    ours, theirs = agreement.iss(binary, points, tmp_path)
    assert len(ours) > 10 and set(ours) == set(theirs)
