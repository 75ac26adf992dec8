import json
import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import sfdnet


def test_the_results_are_the_binarys(sfd, points):
    sfd("detect box.npy --out binary.ply")
    cloud = sfdnet.read("box.npy")
    sfdnet.write("python.ply", cloud, sfdnet.detect(cloud).fields)
    assert Path("python.ply").read_bytes() == Path("binary.ply").read_bytes()

    for variant in "invariant", "authors":
        sfd(f"lgd box.npy --out lgd.ply --variant {variant}")
        assert (np.column_stack([*sfdnet.read("lgd.ply").fields.values()]) == sfdnet.lgd(points, variant)).all()

    sfd("curves box.npy --out binary.json")
    found, expected = sfdnet.curves(points, out="python.json"), Path("binary.json").read_text()
    assert Path("python.json").read_text() == expected
    assert found.corners.tolist() == json.loads(expected)["corners"]
    assert [(curve.kind, curve.points.shape[1]) for curve in found.curves] == [("line", 3)] * 12


def test_the_wheel_has_the_command(sfd, points):
    assert subprocess.check_output([Path(sys.executable).parent / "sfd", "info", "box.npy"]) == sfd("info box.npy")


def test_any_layout_and_precision_will_do(points):
    single = (points[:1000] - points[0]).astype(np.float32)
    strided, unaligned = np.repeat(single, 2, 1)[:, ::2], np.zeros(1000, "u1, 3f8")
    unaligned["f1"] = single
    expected = sfdnet.lgd(single.astype(np.float64))
    for layout in single, np.asfortranarray(single), strided, single.astype(">f8"), unaligned["f1"], single.tolist():
        assert (sfdnet.lgd(layout) == expected).all()
    masked = sfdnet.lgd(np.ma.masked_array(single, np.arange(3000).reshape(-1, 3) == 4))
    assert np.flatnonzero(np.isnan(masked[:, 0])).tolist() == [1]


def test_fields_come_back_in_their_types(points):
    fields = {code: np.arange(6000).astype(code) for code in ("u1", "i2", "u4", "i8", "f4", "f8")}
    fields["name"] = np.array(["a", "bc"] * 3000)
    sfdnet.write("out.npy", points, fields)
    cloud = pickle.loads(pickle.dumps(sfdnet.read("out.npy").select(slice(10, 20))))
    sfdnet.write("some.npy", cloud)
    some = sfdnet.read("some.npy")
    assert (some.points == points[10:20]).all() and some.fields.keys() == fields.keys()
    assert all(
        some.fields[name].dtype == values.dtype and (some.fields[name] == values[10:20]).all()
        for name, values in fields.items()
    )


def test_a_mesh_is_sampled_or_keeps_its_faces(sfd):
    Path("triangle.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    assert len(sfdnet.read("triangle.obj")) == 100_000
    mesh = sfdnet.read("triangle.obj", samples=None)
    sfdnet.write("whole.ply", mesh)
    sfdnet.write("reversed.ply", mesh.select(slice(None, None, -1)))
    assert b"element face 1" in Path("whole.ply").read_bytes() and b"face" not in Path("reversed.ply").read_bytes()
    with pytest.warns(UserWarning, match="no place"):
        sfdnet.write("points.txt", mesh)
    Path("flat.obj").write_text("v 0 0 0\nv 1 0 0\nv 2 0 0\nf 1 2 3\n")
    with pytest.raises(ValueError, match="no area"):
        sfdnet.read("flat.obj")


def test_units_and_choices_give_the_binarys_results(sfd, points):
    table = np.c_[(points - points.min(0)) * [1000, 1000, 1], np.arange(len(points)) % 9, np.zeros(len(points))]
    np.savetxt("in.csv", table, delimiter=",", header="x (mm),y (mm),z (m),classification,withheld", comments="")
    sfd("detect in.csv --out binary.npy --class 0,1,2,3,4,5")
    cloud = sfdnet.read("in.csv", classes=range(6))
    assert (cloud.points == table[:, :3]).all() and (cloud.used == (table[:, 3] < 6)).all()
    assert (sfdnet.detect(cloud).score == np.load("binary.npy")["sharp_score"]).all()
    assert np.isnan(sfdnet.lgd(cloud.select(slice(6, None)))[:3]).all()
    sfd("curves in.csv --out binary.json")
    sfdnet.curves(sfdnet.read("in.csv"), out="python.json")
    assert Path("python.json").read_text() == Path("binary.json").read_text()


def test_a_coarse_ply_gives_the_binarys_results(sfd):
    Path("part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    sfdnet.write("part.ply", sfdnet.read("part.obj", samples=None))
    sfd("detect part.ply --out binary.ply")
    mesh = pickle.loads(pickle.dumps(sfdnet.read("part.ply")))
    assert (sfdnet.detect(mesh).score == sfdnet.read("binary.ply").fields["sharp_score"]).all()
    assert len(sfdnet.curves(mesh).corners) == 4


def test_depth_images_and_degrees(sfd):
    np.save("depth.npy", np.full((20, 30), 2000, np.uint16))
    assert sfdnet.read("depth.npy", intrinsics=[10, 10, 14, 9]).points[-1].tolist() == [3, 2, 2]
    u, v = np.random.default_rng(0).random((2, 500))
    ground = np.c_[4.9 + u / 34, 52.3 + v / 55, u + v]
    np.save("ground.npy", ground)
    for cloud in ground, sfdnet.read("ground.npy"):
        with pytest.raises(ValueError, match="degrees"):
            sfdnet.lgd(cloud)
    assert len(sfdnet.lgd(sfdnet.read("ground.npy", not_degrees=True))) == 500


def test_a_pickled_detector_needs_no_file(sfd, points):
    sfd("export abc --out model.safetensors")
    pickled = pickle.dumps(sfdnet.Detector("model.safetensors"))
    Path("model.safetensors").unlink()
    assert (pickle.loads(pickled).detect(points).score == sfdnet.detect(points, "abc").score).all()


def test_a_forked_process_can_work_too(points):
    expected = sfdnet.lgd(points)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert (pool.apply_async(sfdnet.lgd, [points]).get(60) == expected).all()


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda p: sfdnet.detect(p.T), ValueError, r"\(N, 3\)"),
        (lambda p: sfdnet.detect(p.astype(complex)), TypeError, "real"),
        (lambda p: sfdnet.detect(p[:0]), ValueError, "too few"),
        (lambda p: sfdnet.detect(p, threshold=2), ValueError, "threshold"),
        (lambda p: sfdnet.detect(p, threads=0), ValueError, "threads"),
        (lambda p: sfdnet.detect(p, "missing"), FileNotFoundError, "scan, abc"),
        (lambda p: sfdnet.lgd(p, "other"), ValueError, "invariant"),
        (lambda p: sfdnet.curves(p, out="curves.png"), ValueError, "dxf"),
        (lambda p: sfdnet.describe(p, "shot"), ValueError, "fpfh"),
        (lambda p: sfdnet.read("missing.ply"), FileNotFoundError, "missing.ply"),
        (lambda p: sfdnet.write("missing/out.ply", p), OSError, "out.ply"),
        (lambda p: sfdnet.write("out.ply", p, {"short": [1]}), ValueError, "short"),
    ],
)
def test_mistakes_raise_ordinary_exceptions(points, call, error, words):
    with pytest.raises(error, match=words):
        call(points)


def test_other_threads_run_and_ctrl_c_stops_the_work():
    cloud = np.random.default_rng(0).random((2_000_000, 3))
    # A shell starts background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer is a Python thread, so it fires on time only if the GIL is free.
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    start, before = time.monotonic(), time.process_time()
    with pytest.raises(KeyboardInterrupt):
        sfdnet.lgd(cloud, threads=1)
    assert time.monotonic() - start < 2
    for _ in range(100):
        used = time.process_time()
        time.sleep(0.2)
        if time.process_time() - used < 0.01:
            break
    assert time.process_time() - before < 5, "the whole would take several times as long"


WRITE_BIG = "import sfdnet; sfdnet.write('out/big.csv', sfdnet.read('big.npy'))"


@pytest.mark.parametrize(
    "arguments, number",
    [
        (["-m", "sfdnet", "lgd", "big.npy", "--out", "out/big.csv"], signal.SIGINT),
        (["-m", "sfdnet", "lgd", "big.npy", "--out", "out/big.csv"], signal.SIGTERM),
        (["-c", WRITE_BIG], signal.SIGINT),
    ],
)
def test_a_signal_leaves_nothing_half_written(points, arguments, number):
    sfdnet.write("big.npy", points, {f"c{column}": points[:, 0] for column in range(2000)})
    Path("out").mkdir()
    # A shell starts background jobs with the signal ignored, and children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen([sys.executable, *arguments]) as child:
        while not any(Path("out").iterdir()):
            assert child.poll() is None
            time.sleep(0.001)
        child.send_signal(number)
    assert child.returncode == -number and not any(Path("out").iterdir())


def test_the_classical_methods(sfd):
    x, y = np.random.default_rng(2).uniform(-1, 1, (2, 4000))
    hills = np.c_[x, y, 0.2 * np.sin(5 * x * x + 2 * y) * np.cos(4 * y + x)]
    turn = np.array([[0.6, -0.8, 0, 1], [0.8, 0.6, 0, 2], [0, 0, 1, 3], [0, 0, 0, 1]])
    moved = hills @ turn[:3, :3].T + turn[:3, 3]
    assert np.abs(sfdnet.register(hills, moved).transform - turn).max() < 0.01
    assert np.abs(sfdnet.locate(hills, moved)[0].transform - turn).max() < 0.02
    with pytest.raises(RuntimeError, match="no alignment"):
        sfdnet.register(hills * [1, 1, 0], moved * [1, 1, 0])
    ripples = np.c_[x, y, 0.05 * np.sin(6 * np.pi * x) * np.sin(6 * np.pi * y)]
    patch = ripples[(abs(x - 0.45) < 0.3) & (abs(y - 0.5) < 0.2)]
    with pytest.raises(sfdnet.AmbiguousPoseError) as caught:
        sfdnet.register(patch, ripples)
    for pose in caught.value.transforms[:2]:
        assert np.abs(sfdnet.register(patch, ripples, initial=pose).transform - pose).max() < 0.02

    normals = sfdnet.normals(hills, viewpoint=[0, 0, 100])
    assert (normals[:, 2] > 0).mean() > 0.99
    shapes = [sfdnet.describe(hills, method, normals=normals).shape for method in ("fpfh", "pfh", "vfh")]
    assert shapes == [(4000, 33), (4000, 125), (1, 308)]
    assert sfdnet.iss(hills).rows.tolist() == sfdnet.iss(moved).rows.tolist() != []
    assert (
        len(sfdnet.harris(hills, threshold=1e-6).rows)
        > 0
        < len(sfdnet.harris(hills, intensity=x * y, threshold=1e-9).rows)
    )
    assert sfdnet.recognise(moved, {"flat": hills * [1, 1, 0.01], "hills": hills})[0][0] == "hills"


def test_a_model_with_fields_takes_them_from_a_cloud(sfd, points):
    Path("own").mkdir()
    for index, part in enumerate(np.split(points[:3000], 5)):
        wave = np.sin(50 * part[:, 0])
        sfdnet.write(f"own/{index}.ply", part, {"wave": wave, "label": wave > 0.5})
    sfd("train quick --data own --set epochs=1 --set batch=2 --set model.fields=['wave']")
    sfd("detect own/0.ply --out out.ply --model runs/quick")
    cloud = sfdnet.read("own/0.ply")
    assert np.array_equal(sfdnet.detect(cloud, "runs/quick").score, sfdnet.read("out.ply").fields["sharp_score"])
    with pytest.raises(ValueError, match="wave"):
        sfdnet.detect(cloud.points, "runs/quick")
