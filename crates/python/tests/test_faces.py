"""`sfdnet.faces`, and what the faces add to `sfdnet.curves`."""

import numpy as np
import pytest

import sfdnet


@pytest.fixture
def tube():
    """An open tube of radius 1 and length 3 about z."""
    turn, height = (np.random.default_rng(0).random((8000, 2)) * [2 * np.pi, 3]).T
    return np.c_[np.cos(turn), np.sin(turn), height]


def test_a_tube_is_a_bore_from_inside(tube):
    found = sfdnet.faces(tube, viewpoint=[0, 0, 1.5])
    (face,), (hole,) = found.faces, found.holes
    assert (face.kind, face.convex, hole.through) == ("cylinder", False, None)
    assert hole.diameter == pytest.approx(2, abs=1e-4) and abs(hole.axis[2]) == pytest.approx(1)
    assert found.labels.dtype == np.int32 and not found.fields["face"].any()
    assert not sfdnet.faces(tube).holes


def test_a_tolerance_and_kinds_override_the_choices(tube):
    found = sfdnet.faces(tube, tolerance=0.1, kinds=["plane"]).faces
    assert len(found) > 3 and {face.kind for face in found} == {"plane"}
    assert all(face.tolerance >= 0.099 and face.area > 0 and face.flatness > 0 for face in found[:3])
    with pytest.raises(ValueError, match="torus"):
        sfdnet.faces(tube, kinds="tube")


def test_a_cloud_s_normals_tell_the_side(tube):
    cloud = sfdnet.Cloud(tube, {"nx": tube[:, 0], "ny": tube[:, 1], "nz": 0 * tube[:, 2]})
    assert sfdnet.faces(cloud).faces[0].convex is True


def test_rims_can_be_left_out(tube):
    assert {(curve.boundary, curve.faces) for curve in sfdnet.curves(tube).curves} == {(True, (0,))}
    assert not sfdnet.curves(tube, boundaries=False).curves
    with pytest.raises(ValueError, match="fgb"):
        sfdnet.faces(tube, out="faces.ply")


def test_a_detection_takes_the_place_of_the_model():
    x, y = np.random.default_rng(0).random((2, 6000))
    roof = np.c_[x, y, abs(y - 0.5)]
    detection, expected = sfdnet.detect(roof), sfdnet.curves(roof)
    found = sfdnet.curves(roof, detection=detection)
    assert [curve.points.tolist() for curve in found.curves] == [curve.points.tolist() for curve in expected.curves]
    with pytest.raises(ValueError, match="6000"):
        sfdnet.faces(roof[:5000], detection=detection)
    with pytest.raises(ValueError, match="no model is run"):
        sfdnet.faces(roof, detection=detection, scale=0.1)
