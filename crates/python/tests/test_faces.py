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


def test_compare_measures_an_array_against_a_mesh_s_path(tmp_path):
    corners = [(0, 0, 0), (90, 0, 0), (0, 60, 0), (0, 0, 40)]
    faces = [(1, 3, 2), (1, 2, 4), (1, 4, 3), (2, 3, 4)]
    lines = [" ".join(map(str, (kind, *row))) for kind, rows in (("v", corners), ("f", faces)) for row in rows]
    (tmp_path / "part.obj").write_text("\n".join(lines) + "\n")
    points = sfdnet.read(tmp_path / "part.obj", samples=10_000).points
    is_raised = (points[:, 2] == 0) & (np.linalg.norm(points - [20, 15, 0], axis=1) < 8)
    points[is_raised, 2] -= 0.3
    scan = (points[:, [1, 2, 0]] + 7) / 1000

    found = sfdnet.compare(scan, tmp_path / "part.obj", tolerance=0.1, unit="m")
    assert found.passed is False and np.allclose(found.deviation, 0.3 * is_raised, atol=0.01)
    assert np.allclose(found.points, points, atol=0.01) and len(found.report["faces"]) == 4
    found.write(tmp_path / "out.ply")
    found.write_report(tmp_path / "report.csv")
    assert np.array_equal(sfdnet.read(tmp_path / "out.ply").fields["nominal_face"], found.face)
    assert "FAIL" in (tmp_path / "report.csv").read_text()
    with pytest.raises(ValueError, match="unit"):
        sfdnet.compare(scan, tmp_path / "part.obj")
