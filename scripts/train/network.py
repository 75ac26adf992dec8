"""The selector in PyTorch: the plain twin of crates/local/src/scale/selector.rs."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from scipy.sparse import csr_array
from torch import Tensor, nn

from cells import Cells

STATISTICS, WIDTH, HIDDEN, LAYERS = 48, 16, 48, 3


class Product(torch.autograd.Function):
    """A fixed sparse matrix times a dense one."""

    @staticmethod
    def forward(context: Any, matrix: csr_array, values: Tensor) -> Tensor:
        context.matrix = matrix
        return torch.from_numpy(matrix @ values.detach().numpy())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, torch.from_numpy(context.matrix.T @ gradients[0].contiguous().numpy())


def means(cells: Cells) -> tuple[csr_array, csr_array, csr_array]:
    """The matrices that give each cell the mean of its neighbours, the mean of its children, and its parent."""
    count, degree = cells.neighbours.shape
    shares, starts = np.full(count * degree, 1 / degree, np.float32), np.arange(count + 1, dtype=np.int32) * degree
    has_parent = cells.parents >= 0
    parents, firsts = cells.parents[has_parent], np.r_[0, np.cumsum(has_parent)].astype(np.int32)
    of_family = (1 / np.bincount(parents)[parents]).astype(np.float32)
    return (
        csr_array((shares, cells.neighbours.ravel(), starts), (count, count)),
        csr_array((of_family, parents, firsts), (count, count)).T,
        csr_array((np.ones_like(of_family), parents, firsts), (count, count)),
    )


class Perceptron(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(inputs, HIDDEN), nn.Linear(HIDDEN, WIDTH)

    def forward(self, values: Tensor) -> Tensor:
        return self.second(self.first(values).relu_())


class Selector(nn.Module):
    def __init__(self, centre: Tensor | None = None, spread: Tensor | None = None) -> None:
        """The statistics are standardised by `centre` and `spread`, which `save` folds into the first layer."""
        super().__init__()
        self.centre = torch.zeros(STATISTICS) if centre is None else centre
        self.spread = torch.ones(STATISTICS) if spread is None else spread
        self.embed, self.head = Perceptron(STATISTICS), Perceptron(WIDTH)
        self.layers = nn.ModuleList(Perceptron(4 * WIDTH) for _ in range(LAYERS))

    def forward(self, cells: Cells) -> Tensor:
        """For each cell, the doublings, the logits of clutter and of a feature, and the noise."""
        neighbours, children, parent = means(cells)
        state = self.embed((torch.from_numpy(cells.statistics).float() - self.centre) / self.spread)
        for layer in self.layers:
            around = Product.apply(neighbours, state)
            state = state + layer(
                torch.cat([state, around, Product.apply(children, state), Product.apply(parent, around)], 1)
            )
        return self.head(state)[:, :4]

    def linears(self) -> dict[str, nn.Linear]:
        return {name: module for name, module in self.named_modules() if isinstance(module, nn.Linear)}

    def save(self, path: Path) -> None:
        """Each matrix is `[inputs, outputs]`, with its bias as a last row."""
        tensors = {name: torch.cat([own.weight.T, own.bias[None]]).detach() for name, own in self.linears().items()}
        first = tensors["embed.first"]
        first[:-1] /= self.spread[:, None]
        first[-1] -= self.centre @ first[:-1]
        save_file(tensors, path)

    def load(self, path: Path) -> "Selector":
        tensors = load_file(path)
        first = tensors["embed.first"]
        first[-1] += self.centre @ first[:-1]
        first[:-1] *= self.spread[:, None]
        for name, linear in self.linears().items():
            linear.weight.data, linear.bias.data = tensors[name][:-1].T.contiguous(), tensors[name][-1].clone()
        return self
