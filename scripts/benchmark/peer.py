"""Runs one peer on a cloud and prints its seconds, without start-up or files: `peer.py NAME CLOUD.npy [ARGUMENT]...`."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
CHUNK = 500


def pgeof_features(points: Points) -> dict[str, float]:
    import pgeof

    single = points.astype(np.float32)
    start = time.perf_counter()
    near, _ = pgeof.knn_search(single, single, 80)
    pgeof.compute_features_multiscale(
        single, near.reshape(-1), np.arange(len(near) + 1, dtype=np.uint32) * 80, [20, 40, 80]
    )
    return {"seconds": time.perf_counter() - start}


def loaded_detector(points: Points) -> dict[str, float]:
    import sfdnet

    detector = sfdnet.Detector(device="cpu")
    start = time.perf_counter()
    detector.detect(points)
    return {"seconds": time.perf_counter() - start}


def eigen(points: Points, program: str) -> dict[str, float]:
    text = "\n".join(f"{x} {y} {z}" for x, y, z in points.tolist())
    done = subprocess.run(
        [program], input=text, text=True, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True
    )
    return {"seconds": float(done.stderr.split()[0])}


def pytorch(points: Points, work: str, backend: str, repeats: str, batch: str) -> dict[str, Any]:
    sys.path.insert(0, str(Path(__file__).parents[1] / "reference"))
    import sfdnet_torch
    import torch

    on_gpu = backend == "cuda" or backend == "wgpu" and torch.cuda.is_available()
    device, name = ("cuda", torch.cuda.get_device_name()) if on_gpu else ("cpu", "the CPU")
    if on_gpu:
        # Its fastest setting for 32-bit tensors.
        torch.backends.cuda.matmul.allow_tf32 = True
        try:
            import cuda_sampling

            cuda_sampling.farthest(torch.rand(1, CHUNK, 3, device=device), 2)
            sfdnet_torch.farthest = cuda_sampling.farthest
        except (ImportError, RuntimeError, subprocess.CalledProcessError) as error:
            print(f"Triton did not run: {error}", file=sys.stderr)
            name += ", sampling in a slow loop"
    torch.backends.cudnn.benchmark = True
    centred = points - points.mean(0)
    rows = np.c_[centred / np.linalg.norm(centred, axis=1).max(), np.random.default_rng(0).random(points.shape)]
    chunks = torch.tensor(rows.reshape(-1, CHUNK, 6), dtype=torch.float32, device=device)
    model = sfdnet_torch.SfdNet().to(device).train(work == "step")
    optimiser = torch.optim.Adam(model.parameters(), weight_decay=1e-4, fused=True)
    labels = torch.arange(int(batch) * CHUNK, device=device).view(-1, CHUNK) % 10 == 0

    def step() -> None:
        optimiser.zero_grad()
        sfdnet_torch.loss(model(chunks[: len(labels)]), labels).backward()
        optimiser.step()
        model.conv2.weight.cpu()

    def infer(together: int) -> Callable[[], None]:
        def run() -> None:
            with torch.inference_mode():
                torch.cat([model(some).softmax(-1) for some in chunks.split(together)]).cpu()

        return run

    def median(run: Callable[[], None], count: int) -> float:
        times = []
        for _ in range(count):
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
        return statistics.median(times)

    # Choosing the best batch size is also the warm-up.
    candidates = [step] if work == "step" else [infer(together) for together in (2, 5, len(chunks))]
    best = min(candidates, key=lambda run: median(run, 1 if device == "cpu" else 5))
    result = {"seconds": median(best, int(repeats)), "device": name}
    if backend != "cpu":
        recorded: dict[str, list[Any]] = {name: [] for name in ("farthest", "ball", "distances")}
        for name, results in recorded.items():
            setattr(sfdnet_torch, name, recording(getattr(sfdnet_torch, name), results))
        best()
        for name, results in recorded.items():
            setattr(sfdnet_torch, name, replaying(results))
        result["without_indices"] = median(best, int(repeats))
    return result


def recording(function: Callable[..., Any], results: list[Any]) -> Callable[..., Any]:
    def record(*arguments: Any) -> Any:
        results.append(function(*arguments))
        return results[-1]

    return record


def replaying(results: list[Any]) -> Callable[..., Any]:
    replay = cycle(results)
    return lambda *_: next(replay)


if __name__ == "__main__":
    name, cloud, *arguments = sys.argv[1:]
    peers: dict[str, Callable[..., dict[str, Any]]] = {
        "pgeof": pgeof_features,
        "sfdnet": loaded_detector,
        "eigen": eigen,
        "pytorch": pytorch,
    }
    print(json.dumps(peers[name](np.ascontiguousarray(np.load(cloud)[:, :3], float), *arguments)))
