"""GDAL and GeoPandas open what `curves` and `faces` write, in the right place and with its attributes."""

import json
import os
import subprocess
from collections import Counter
from pathlib import Path

import ezdxf
import geopandas
import laspy
import numpy as np
import pyproj
import pytest
import shapely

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
    points = in_degrees("curves.points.fgb") if extension == "fgb" else features
    assert sum(own["properties"]["kind"] == "corner" for own in points) == 10

    sfd("faces", "roof.las", "--out", f"faces.{extension}")
    features = in_degrees(f"faces.{extension}")
    assert [len(own["geometry"]["coordinates"]) for own in features] == [1, 2]
    assert np.allclose(
        [own["properties"]["area"] for own in features], np.hypot(1, 0.6) * np.array([48, 44.8]), rtol=0.01
    )


@pytest.mark.parametrize("extension", ["geojson", "fgb"])
def test_geopandas(sfd, roof, extension):
    for command in "curves", "faces":
        sfd(command, "roof.las", "--out", f"{command}.{extension}")
    tables = {path.name: geopandas.read_file(path) for path in Path().glob(f"*.{extension}")}
    assert all(table.crs.to_epsg() == 25832 and table.has_z.all() for table in tables.values())
    kinds = Counter(kind for table in tables.values() for kind in table.geom_type)
    assert (kinds["Point"], kinds["Polygon"]) == (10, 2)
    (ridge,) = tables[f"curves.{extension}"].query("angle_deg > 0").geometry
    assert np.allclose(np.array(ridge.coords)[:, 1:], SURVEY[1:] + [4, 0], atol=0.01, rtol=0)


@pytest.mark.parametrize("viewpoint", ["500006,5700004,900", "500006,5700004,-900"])
@pytest.mark.parametrize("extension", ["geojson", "fgb"])
def test_rings_run_anticlockwise_from_above(sfd, roof, extension, viewpoint):
    sfd("faces", "roof.las", "--out", f"faces.{extension}", "--viewpoint", viewpoint)
    polygons = geopandas.read_file(f"faces.{extension}").geometry
    assert [[ring.is_ccw for ring in [own.exterior, *own.interiors]] for own in polygons] == [[True], [True, False]]


def test_a_flatgeobuf_of_nothing_opens_and_leaves_no_stale_points(sfd, roof):
    for least in "0", "1000":
        sfd("curves", "roof.las", "--out", "curves.fgb", "--min-length", least)
    assert geopandas.read_file("curves.fgb").empty and geopandas.read_file("curves.points.fgb").empty


@pytest.mark.parametrize("crs", ["EPSG:9793", "EPSG:28992", "EPSG:7415", "EPSG:26910+5703"])
def test_other_programs_get_the_given_system(sfd, roof, crs):
    sfd("detect", "roof.las", "--out", "out.laz", "--crs", crs)
    found = [laspy.read("out.laz").header.parse_crs()]
    for path in "out.geojson", "out.fgb":
        sfd("curves", "out.laz", "--out", path)
        found += [geopandas.read_file(path).crs]
        assert in_degrees(path)

    def codes(system):
        return [part.to_epsg(25) for part in system.sub_crs_list or [system]]

    assert [codes(system) for system in found] == [codes(pyproj.CRS(crs))] * 3


def test_dxf_has_its_unit(sfd, roof):
    sfd("faces", "roof.las", "--out", "faces.dxf")
    document = ezdxf.readfile("faces.dxf")
    assert document.header["$INSUNITS"] == 6 and len(document.query('POLYLINE[layer=="FACES"]')) == 3
    assert document.dxfversion >= "AC1015", "earlier versions have no $INSUNITS"
    audit = document.audit()
    assert not audit.has_errors and not audit.has_fixes
    assert subprocess.check_output(["ogrinfo", "-al", "faces.dxf"], text=True).count("LINESTRING Z") == 3


@pytest.mark.skipif("SFD_TEST_DATA" not in os.environ, reason="needs SFD_TEST_DATA")
def test_every_plane_of_the_real_scans_is_a_valid_polygon(sfd):
    scans = sorted(Path(os.environ["SFD_TEST_DATA"], "real").glob("*.npy"))
    assert scans
    for scan in scans:
        sfd("curves", str(scan), "--out", "out.json")
        for face in json.loads(Path("out.json").read_text())["faces"]:
            if face["kind"] == "plane":
                axes = np.linalg.svd([face["normal"]])[2][1:].T
                outer, *openings = (np.subtract(loop, face["point"]) @ axes for loop in face["outline"])
                polygon = shapely.Polygon(outer, openings)
                assert polygon.is_valid, (scan.name, shapely.is_valid_reason(polygon))
                assert polygon.area == pytest.approx(face["area"]) and polygon.area > 0
