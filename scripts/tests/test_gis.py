"""GDAL opens what `curves` and `faces` write, in the right place and with its attributes."""

import json
import subprocess

import ezdxf
import laspy
import numpy as np
import pytest

SURVEY = np.array([500_000.0, 5_700_000.0, 100.0])


@pytest.fixture
def roof():
    """A gabled roof of 12 by 8 m with a skylight, in ETRS89 / UTM 32N."""
    random = np.random.default_rng(0)
    x, y = (random.random((8000, 2)) * [12, 8]).T
    points = np.c_[x, y, -0.6 * abs(y - 4)][(abs(x - 6) > 1) | (abs(y - 2) > 0.8)]
    wkt = subprocess.check_output(["gdalsrsinfo", "-o", "wkt1", "--single-line", "EPSG:25832"], text=True)
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.scales, header.offsets, header.global_encoding.wkt = [0.001] * 3, SURVEY, True
    header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(wkt.strip()))
    data = laspy.LasData(header)
    data.x, data.y, data.z = (points + random.normal(0, 0.01, points.shape) + SURVEY).T
    data.write("roof.las")


def in_degrees(path):
    command = ["ogr2ogr", "-f", "GeoJSON", "-t_srs", "OGC:CRS84", "/vsistdout/", path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["features"]


@pytest.mark.parametrize("extension", ["geojson", "fgb"])
def test_gdal(sfd, roof, extension):
    sfd("curves", "roof.las", "--out", f"curves.{extension}", "--viewpoint", "500006,5700004,900")
    features = in_degrees(f"curves.{extension}")
    (ridge,) = [own for own in features if own["properties"].get("angle_deg")]
    assert np.allclose(ridge["geometry"]["coordinates"], [9.0001, 51.4512, 100], atol=[2e-4, 2e-4, 0.01], rtol=0)
    fields = ridge["properties"]
    assert (fields["kind"], fields["convex"], fields["face_1"], fields["face_2"]) == ("line", True, 0, 1)
    assert abs(fields["angle_deg"] - 61.93) < 0.2 and abs(fields["length"] - 12) < 0.1
    assert sum(own["properties"]["kind"] == "corner" for own in features) == 10

    sfd("faces", "roof.las", "--out", f"faces.{extension}")
    features = in_degrees(f"faces.{extension}")
    assert [len(own["geometry"]["coordinates"]) for own in features] == [1, 2]
    assert np.allclose(
        [own["properties"]["area"] for own in features], np.hypot(1, 0.6) * np.array([48, 44.8]), rtol=0.01
    )


def test_dxf_has_its_unit(sfd, roof):
    sfd("faces", "roof.las", "--out", "faces.dxf")
    document = ezdxf.readfile("faces.dxf")
    assert document.header["$INSUNITS"] == 6 and len(document.query('POLYLINE[layer=="FACES"]')) == 3
    assert not document.audit().has_errors
