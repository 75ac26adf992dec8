"""Lets `sfd` compile its CUDA kernels on a machine that has PyTorch and no CUDA toolkit."""

import os
from importlib.util import find_spec
from pathlib import Path


def borrow_from_pytorch() -> dict[str, str]:
    """The environment that gives `sfd` the NVRTC and headers of the packages that PyTorch depends on."""
    spec = find_spec("nvidia")
    homes = [Path(home) for home in spec.submodule_search_locations or []] if spec else []
    library, header = (
        max((path for home in homes for path in home.glob(pattern)), default=None)
        for pattern in ("*/lib/libnvrtc.so*", "*/include/cuda_runtime.h")
    )
    if not (library and header):
        return {}
    path = os.pathsep.join(filter(None, [str(library.parent), os.environ.get("LD_LIBRARY_PATH")]))
    return {"CUDA_PATH": str(header.parents[1]), "LD_LIBRARY_PATH": path}
