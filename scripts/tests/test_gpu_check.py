"""The GPU check's parts that can be tried without a card."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[1] / "benchmark"


def python(code, **environment):
    paths = os.pathsep.join(map(str, [BENCHMARK, BENCHMARK.parent / "reference"]))
    subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | environment | {"PYTHONPATH": paths})


def test_the_sampling_kernel_picks_what_the_reference_does():
    code = """
import cuda_sampling, sfdnet_torch, torch
torch.manual_seed(0)
xyz = torch.rand(2, 50, 3) - 0.5
xyz[0, 7], xyz[1, 9] = 0, xyz[1, 3]
assert (cuda_sampling.farthest(xyz, 64) == sfdnet_torch.farthest(xyz, 64)).all()
"""
    python(code, TRITON_INTERPRET="1")


def test_pytorchs_packages_serve_as_a_toolkit(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARK)
    from toolkit import borrow_from_pytorch

    # These are what `sfd` looks for.
    code = """
import ctypes, os
assert ctypes.CDLL("libnvrtc.so.13").nvrtcCompileProgram
assert os.path.isfile(os.environ["CUDA_PATH"] + "/include/cuda_runtime.h")
"""
    python(code, **borrow_from_pytorch())


@pytest.mark.parametrize(
    "speed, agrees, failures",
    [(3.1, True, []), (2.5, True, ["step"]), (1.9, True, ["inference", "step"]), (9, False, ["CPU's", "CPU's"])],
)
def test_the_verdict(monkeypatch, tmp_path, speed, agrees, failures):
    monkeypatch.syspath_prepend(BENCHMARK)
    import run

    def side(seconds):
        report = {"seconds": seconds, "without_indices": seconds, "device": "a card"}
        return lambda *_: ["echo", json.dumps(report | {"agreement": [{"model": "sfd-net", "agrees": agrees}]})]

    settings = run.argparse.Namespace(device="cuda", batch=1, points=500, repeats=1, threads=1, patience=1)
    benchmark = run.Benchmark(settings, tmp_path)
    benchmark.sfd, benchmark.peer = side(1), side(speed)
    assert len(list(benchmark.network())) == 4 and len(benchmark.failures) == len(failures)
    assert all(word in failure for word, failure in zip(failures, benchmark.failures))
