"""The selector in Rust gives what its PyTorch form does. The `cells` example is built beside the binary."""

import os
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "scripts/train"))


def test_both_forms_agree(box):
    from cells import describe, joined
    from network import Selector

    # With a noisy copy, so that the estimates of scale and noise vary too.
    size = np.ptp(box, axis=0).max()
    points = np.r_[box, box + 3 * size + np.random.default_rng(0).normal(0, 0.03 * size, box.shape)]
    *_, levels = describe(Path(os.environ["SFD"]).parent / "examples/cells", points, "--estimates")
    plain = Selector().load(ROOT / "checkpoints/selector.safetensors")(joined(levels)).detach().numpy()
    fast = np.concatenate([level[-1] for level in levels])
    assert plain.std(0).min() > 0.1 and np.abs(fast - plain).max() < 1e-3
