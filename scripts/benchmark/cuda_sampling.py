"""Farthest-point sampling as one GPU kernel, as the authors' model has it. Triton comes with PyTorch."""

import torch
import triton
import triton.language as tl


@triton.jit
def sample(xyz: tl.tensor, picks: tl.tensor, size: int, count: int, BLOCK: tl.constexpr) -> None:
    """One program a cloud, with the points in its registers."""
    rows, cloud = tl.arange(0, BLOCK), xyz + tl.program_id(0) * size * 3
    x = tl.load(cloud + 3 * rows, rows < size, 0.0)
    y = tl.load(cloud + 3 * rows + 1, rows < size, 0.0)
    z = tl.load(cloud + 3 * rows + 2, rows < size, 0.0)
    gap = tl.where(x * x + y * y + z * z > 1e-3, 1e10, -1.0)
    last = 0
    for step in range(count):
        tl.store(picks + tl.program_id(0) * count + step, last)
        dx = x - tl.load(cloud + 3 * last)
        dy = y - tl.load(cloud + 3 * last + 1)
        dz = z - tl.load(cloud + 3 * last + 2)
        gap = tl.minimum(gap, dx * dx + dy * dy + dz * dz)
        last = tl.argmax(gap, 0)


def farthest(xyz: torch.Tensor, count: int) -> torch.Tensor:
    """What `sfdnet_torch.farthest` gives."""
    picks = torch.empty(len(xyz), count, dtype=torch.int64, device=xyz.device)
    sample[(len(xyz),)](xyz.contiguous(), picks, xyz.shape[1], count, triton.next_power_of_2(xyz.shape[1]))
    return picks
