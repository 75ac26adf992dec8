import json
import os
import subprocess
from pathlib import Path

import numpy as np
from lgd_numpy import lgd
from scipy.spatial.transform import Rotation
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator


def descriptor(sfd, points, variant):
    np.savetxt("in.txt", points, fmt="%.17g")
    sfd("lgd", "in.txt", "--out", "out.txt", "--variant", variant)
    return np.loadtxt("out.txt")[:, 3:]


def agreement(ours, theirs):
    share = (abs(ours - theirs).max(1) < 1e-3).mean()
    print(f"{share:.2%} agree")
    return share


def test_invariant_lgd_matches_numpy_in_any_pose(sfd, box):
    ours = descriptor(sfd, box, "invariant")
    assert agreement(ours, lgd(box)) >= 0.999
    moved = Rotation.from_rotvec([0.3, -1.1, 0.7]).apply(box) * 37 + 5_000_000
    assert agreement(descriptor(sfd, moved, "invariant"), ours) >= 0.999


def test_authors_lgd_matches_eigen(sfd, box):
    ours = descriptor(sfd, box, "authors")
    source = Path(__file__).parents[1] / "reference/lgd_eigen.cpp"
    subprocess.run(["g++", "-O2", "-DNDEBUG", "-fopenmp", "-I/usr/include/eigen3", source, "-o", "eigen"], check=True)
    printed = subprocess.check_output("./eigen", input=Path("in.txt").read_text(), text=True)
    assert agreement(ours, np.loadtxt(printed.splitlines())) >= 0.99


def test_detect_gives_pytorchs_probabilities(sfd):
    case = Path(os.environ["SFD_PYTORCH_CASE"])
    model = ["--model", case / "best_f1_model.pth", "--columns", "x,y,z,w0,w1,w2,label"]
    sfd("detect", case / "chunk.txt", "--out", "out.npy", *model)
    error = abs(np.load("out.npy")["sharp_score"] - np.load(case / "expected.npz")["eval_probability"]).max()
    print(f"off by {error:.1e}")
    assert error < 2e-4


def test_tensorboard_reads_a_run(sfd):
    sfd("prepare", "synthetic", "--out", "data", "--count", "10", "--points", "300", "--noise", "none")
    settings = ["--set=epochs=2", "--set=batch=4", "--set=model.chunk=50"]
    history = json.loads(sfd("train", "paper", "--data", "data", "--out", "run", "--json", *settings))["history"]
    events = EventAccumulator("run/events").Reload()
    assert [event.step for event in events.Scalars("train/loss")] == [1, 2, 3, 4]
    logged = [event.value for event in events.Scalars("validation/macro_f1")]
    assert np.allclose(logged, [epoch["validation"]["macro_f1"] for epoch in history])
