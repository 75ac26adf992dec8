"""What `detect` writes opens whole in other libraries."""

import subprocess

import laspy
import numpy as np
import plyfile
import pytest


@pytest.fixture
def survey(sfd, box):
    header = laspy.LasHeader(point_format=3, version="1.2")
    header.scales, header.offsets = np.full(3, 0.001), np.array([500_000.0, 5_000_000.0, 100.0])
    las = laspy.LasData(header)
    las.xyz = box * 10 + header.offsets
    las.classification, las.intensity = np.arange(len(box)) % 9, np.arange(len(box))
    las.write("in.las")
    sfd("detect", "in.las", "--out", "out.npy")
    return laspy.read("in.las"), np.load("out.npy")


@pytest.mark.parametrize("name", ["out.las", "out.laz"])
def test_laspy(sfd, survey, name):
    given, expected = survey
    sfd("detect", "in.las", "--out", name)
    written = laspy.read(name)
    assert np.array_equal(written.xyz, given.xyz)
    for field in given.point_format.dimension_names:
        assert np.array_equal(written[field], given[field]), field
    for field in ("sharp_score", "sharp", "boundary"):
        assert np.array_equal(written[field], expected[field])
    assert 0.02 < written["sharp"].mean() < 0.3


def test_plyfile(sfd, survey):
    given, expected = survey
    sfd("detect", "in.las", "--out", "out.ply")
    written = plyfile.PlyData.read("out.ply")["vertex"]
    assert np.allclose(np.c_[written["x"], written["y"], written["z"]], given.xyz, rtol=0, atol=1e-8)
    assert np.array_equal(written["scalar_sharp_score"], expected["sharp_score"])


def test_pcl_s_typed_reader(sfd, survey):
    given, _ = survey
    sfd("lgd", "in.las", "--out", "out.pcd")
    subprocess.run(["pcl_pcd_introduce_nan", "out.pcd", "typed.pcd", "0"], check=True, capture_output=True)
    sfd("lgd", "typed.pcd", "--out", "typed.npy")
    assert np.allclose(np.load("typed.npy")["y"], given.y, rtol=0, atol=0.5)


@pytest.mark.parametrize("point_format", [4, 5, 9, 10])
def test_laszip_opens_wave_packets(sfd, box, point_format):
    given = laspy.create(point_format=point_format, file_version="1.4")
    given.xyz = box * 100
    given.wavepacket_size = np.arange(len(box))
    given.write("in.las")
    sfd("lgd", "in.las", "--out", "out.laz")
    written = laspy.read("out.laz", laz_backend=laspy.LazBackend.Laszip)
    assert np.array_equal(written.xyz, given.xyz) and np.array_equal(written.wavepacket_size, given.wavepacket_size)
