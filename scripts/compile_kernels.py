"""Compiles the GPU kernels' CUDA sources with NVRTC, which needs no card: `compile_kernels.py FOLDER`.

The tests in `crates/train/tests/gpu.rs` write them to the folder that `SFD_CUDA_SOURCES` names.
"""

import re
import sys
from pathlib import Path

from cuda.bindings import nvrtc
from cuda.pathfinder import find_nvidia_header_directory

ROOT = Path(__file__).resolve().parent.parent
# The options are CubeCL's, which asks for `sm_90a` on an `sm_90` card.
TARGETS = {"sm_80": "sm_80", "sm_90": "sm_90a"}


def registers(source: Path, target: str) -> int:
    """Compiles a kernel down to machine code. It is an error if that fails, or spills registers."""
    headers = [f"--include-path={find_nvidia_header_directory(library)}" for library in ("cudart", "cccl")]
    options = [f"--gpu-architecture={target}", "--ptxas-options=-v", *headers]
    _, program = nvrtc.nvrtcCreateProgram(source.read_bytes(), source.name.encode(), 0, [], [])
    (result,) = nvrtc.nvrtcCompileProgram(program, len(options), [option.encode() for option in options])
    log = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, log)
    used = re.search(rb"Used (\d+) registers", log)
    if result != nvrtc.nvrtcResult.NVRTC_SUCCESS or not used or b" 0 bytes spill stores" not in log:
        sys.exit(f"{source}: {log.decode()}")
    return int(used[1])


def main(folder: Path) -> None:
    code = "".join(path.read_text() for path in (ROOT / "crates/ops/src/gpu").rglob("*.rs"))
    kernels = re.findall(r"#\[cube\(launch.*\n(?:pub )?fn (\w+)", code)
    for architecture, target in TARGETS.items():
        sources = sorted((folder / architecture).glob("*.cu"))
        if missing := [name for name in kernels if not any((folder / architecture).glob(f"{name}-*"))]:
            sys.exit(f"no source for {architecture} of {', '.join(missing)}")
        most = max(registers(source, target) for source in sources)
        print(f"{architecture}: {len(sources)} variants of {len(kernels)} kernels, with at most {most} registers")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
