"""Lets `sfd` compile its CUDA kernels on a machine that has PyTorch and no CUDA toolkit."""

import os
from importlib.util import find_spec
from pathlib import Path


def package_folders(name: str) -> list[Path]:
    spec = find_spec(name)
    return [Path(folder) for folder in spec.submodule_search_locations or []] if spec else []


def borrow_from_pytorch(folder: Path) -> dict[str, str]:
    """The environment that gives `sfd` the NVRTC and headers of PyTorch's packages, which are linked into `folder`."""
    parts = [part for home in package_folders("nvidia") for part in sorted(home.iterdir())]
    libraries = [str(part / "lib") for part in parts if any(part.glob("lib/libnvrtc.so*"))]
    # Of these packages only Triton has `crt`, which the tensor cores' header needs.
    headers = [header for part in parts for header in part.glob("include/*")]
    headers += [header for home in package_folders("triton") for header in home.glob("backends/nvidia/include/crt")]
    if not libraries:
        return {}
    (folder / "include").mkdir()
    for name, header in {header.name: header for header in headers}.items():
        (folder / "include" / name).symlink_to(header)
    path = os.pathsep.join(filter(None, [*libraries, os.environ.get("LD_LIBRARY_PATH")]))
    return {"CUDA_PATH": str(folder), "LD_LIBRARY_PATH": path}
