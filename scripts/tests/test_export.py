"""Exported models in PyTorch and ONNX Runtime give the binary's scores."""

import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from safetensors.torch import load_file
from sfdnet_torch import SfdNet

SFD_NET = Path(__file__).parents[2] / "checkpoints" / "sfd-net.safetensors"


def scores_and_inputs(sfd, model, points):
    np.save("cloud.npy", points)
    sfd("detect", "cloud.npy", "--out", "out.txt", "--model", model)
    sfd("export", model, "--inputs", "cloud.npy", "--out", "inputs.npz")
    return np.loadtxt("out.txt", usecols=3), dict(np.load("inputs.npz"))


def by_row(scores, inputs, count):
    rows, result = inputs["rows"], np.zeros(count)
    result[rows[rows >= 0]] = scores[rows >= 0]
    return result


@pytest.mark.parametrize("half", [[], ["--half"]])
def test_pytorch_loads_the_weights_strictly(sfd, box, half):
    sfd("export", SFD_NET, "--out", "net.safetensors", *half)
    model, weights = SfdNet().eval(), load_file("net.safetensors")
    assert weights.keys() == model.state_dict().keys()
    model.load_state_dict(weights, strict=True)
    expected, inputs = scores_and_inputs(sfd, "net.safetensors", box[:1200])
    with torch.no_grad():
        scores = model(torch.from_numpy(inputs["points"])).softmax(-1)[..., 1].numpy()
    error = np.abs(by_row(scores, inputs, 1200) - expected).max()
    print("PyTorch", error)
    assert expected.std() > 0.1 and error < 2e-4


@pytest.mark.parametrize(
    "changes",
    [[], ["model.inputs=xyz", "model.transformer1=true"], ["model.inputs=mean-lgd", "model.transformer2=false"]],
)
def test_the_docs_lines_load_a_network_of_any_shape(sfd, box, changes):
    settings = ["epochs=2", "test=false", "data.generate=[{count=10,sampling='surface',points=1000}]", *changes]
    sfd("train", "quick", *(word for setting in settings for word in ("--set", setting)))
    sfd("export", "runs/quick/latest.safetensors", "--out", "net.safetensors")
    lines, names = (
        re.findall(r"```python\n(.*?)```", (SFD_NET.parents[1] / "docs/export.md").read_text(), re.DOTALL),
        {},
    )
    exec(lines[0], names)  # noqa: S102
    expected, inputs = scores_and_inputs(sfd, "net.safetensors", box[:1200])
    with torch.no_grad():
        scores = names["net"](torch.from_numpy(inputs["points"])).softmax(-1)[..., 1].numpy()
    assert np.abs(by_row(scores, inputs, 1200) - expected).max() < min(2e-4, 0.05 * expected.std())


@pytest.mark.parametrize("count", [300, 2300])
@pytest.mark.parametrize("model", [SFD_NET, "scan"])
def test_onnx_runtime_gives_the_same_scores(sfd, box, model, count):
    box[7] = np.nan
    sfd("export", model, "--out", "model.onnx")
    onnx.checker.check_model("model.onnx", full_check=True)
    expected, inputs = scores_and_inputs(sfd, model, box[:count])
    session = onnxruntime.InferenceSession("model.onnx")
    (scores,) = session.run(["sharp_score"], {wanted.name: inputs[wanted.name] for wanted in session.get_inputs()})
    error = np.abs((by_row(scores, inputs, count) if "rows" in inputs else scores) - expected).max()
    print("ONNX Runtime", error)
    assert expected.std() > 0.1 and error < 1e-3


def test_half_precision_onnx_on_a_cloud_that_is_thinned(sfd, box):
    twinned = np.r_[box[:1500], box[:1500] + 1e-5]
    sfd("export", "scan", "--out", "half.safetensors", "--half")
    sfd("export", "scan", "--out", "half.onnx", "--half")
    sfd("export", "scan", "--out", "single.onnx")
    expected, inputs = scores_and_inputs(sfd, "half.safetensors", twinned)
    (scores,) = onnxruntime.InferenceSession("half.onnx").run(["sharp_score"], inputs)
    assert len(inputs["features0"]) < 2000
    assert Path("half.onnx").stat().st_size < 0.6 * Path("single.onnx").stat().st_size
    assert np.abs(scores - expected).max() < 1e-3


def test_onnx_runtime_takes_a_models_own_fields(sfd, box):
    Path("own").mkdir()
    for index, points in enumerate(np.split(box[:3000], 5)):
        table = np.c_[points, np.sin(50 * points[:, 0]), points[:, 0] > 0.9]
        np.savetxt(f"own/{index}.txt", table, header="x y z wave label", comments="")
    settings = ["epochs=1", "batch=2", "model.fields=['wave']", "chunks.statistics=2"]
    sfd("train", "quick", "--data", "own", *(word for setting in settings for word in ("--set", setting)))
    sfd("detect", "own/0.txt", "--out", "out.txt", "--model", "runs/quick")
    sfd("export", "runs/quick", "--inputs", "own/0.txt", "--out", "inputs.npz")
    sfd("export", "runs/quick", "--out", "model.onnx")
    inputs, expected = np.load("inputs.npz"), np.genfromtxt("out.txt", names=True)["sharp_score"]
    scores = onnxruntime.InferenceSession("model.onnx").run(None, {"points": inputs["points"]})[0]
    assert inputs["points"][..., 3].std() > 0.5 and expected.std() > 0.01
    assert np.abs(by_row(scores, inputs, 600) - expected).max() < 1e-3
