"""`scripts/train/rented_gpu.sh`, on the CPU with a tiny set."""

import json
import os
import subprocess
from pathlib import Path

from safetensors import safe_open

SCRIPT = Path(__file__).parents[1] / "train" / "rented_gpu.sh"
LEVELS = "[{centroids=16,branches=[{radius=0.5,size=8,widths=[8]}]}]"
TINY = ["batch=4", "model.chunk=50", "model.heads=[2,2]", "model.decoder=[[8]]", f"model.levels={LEVELS}"]
UNFINISHED = 75


def settings(epochs):
    return [word for setting in [*TINY, f"epochs={epochs}"] for word in ("--set", setting)]


def job(minutes, epochs=1, binary=None):
    command = [SCRIPT, binary or os.environ["SFD"], "data", "job", str(minutes), *settings(epochs)]
    return subprocess.run(command, env=os.environ | {"DEVICE": "cpu"}, capture_output=True, text=True, check=False)


def epochs_done():
    latest = Path("job/noise/none/seed-0/latest.safetensors")
    if not latest.exists():
        return 0
    with safe_open(latest, "numpy") as file:
        return len(json.loads(file.metadata()["sfd"])["training"])


def test_it_stops_in_time_and_goes_on_as_if_it_had_not(sfd):
    sfd("prepare", "synthetic", "--out", "data", "--count", "12", "--points", "200")
    # A slow machine spends the first limits on checking itself.
    for minutes in (0.1, 0.15, 0.25, 0.5, 1, 2, 4):
        assert job(minutes, epochs=1_000_000).returncode == UNFINISHED
        if done := epochs_done():
            break
    assert done and "out of time" in Path("job/report.md").read_text()
    assert not list(Path("job/models").iterdir())

    finished = job(60, epochs=done + 1)
    assert finished.returncode == 0, finished.stderr
    assert f"epoch {done + 1}:" in finished.stderr.split("epoch 1:")[0]
    sfd("train", "paper", "--data", "data", "--out", "whole", "--set", "test=false", *settings(done + 1))
    assert (
        Path("whole/latest.safetensors").read_bytes() == Path("job/noise/none/seed-0/latest.safetensors").read_bytes()
    )

    report = Path("job/report.md").read_text()
    assert all(words in report for words in ["| cpu", " s | finished |", "| 1.2% | 1 |", "](noise/loss.svg)"]), report
    assert len(list(Path("job/models").glob("*.onnx"))) == 4
    tested = json.loads(sfd("eval", "data", "--noise", "1.2", "-m", "job/models/large-seed-0.safetensors", "--json"))
    assert tested[0]["macro_f1"] == json.loads(Path("job/noise/report.json").read_text())["rows"][3]["macro_f1"]["mean"]


def test_a_card_that_disagrees_with_the_cpu_trains_nothing(sfd):
    sfd("prepare", "synthetic", "--out", "data", "--count", "12", "--points", "200")
    faulty = Path("faulty").resolve()
    faulty.write_text("#!/bin/sh\necho 'a card: 0.1 s, or 0.1 s'\necho 'sfd-net differs, WHICH IS TOO MUCH'\n")
    faulty.chmod(0o755)
    refused = job(1, binary=faulty)
    assert refused.returncode == 1 and "nothing was trained" in refused.stderr
    assert "| a card | sfd-net differs, WHICH IS TOO MUCH |" in Path("job/report.md").read_text()
