"""Makes this platform's wheel and an archive of the binary, both with CUDA and wgpu built in. It needs maturin."""

import argparse
import json
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
COMPLETIONS = {"bash": "sfd.bash", "zsh": "_sfd", "fish": "sfd.fish", "powershell": "sfd.ps1"}


def binary(options: list[str]) -> Path:
    command = ["cargo", "build", "--bin", "sfd", "--message-format", "json-render-diagnostics", *options]
    messages = map(json.loads, subprocess.check_output(command, cwd=ROOT).splitlines())
    return next(Path(message["executable"]) for message in messages if message.get("executable"))


def archive(program: Path, out: Path) -> str:
    version = subprocess.check_output([program, "--version"], text=True).split()[-1]
    name = f"sfd-{version}-{platform.system()}-{platform.machine()}".lower()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        (folder / "completions").mkdir(parents=True)
        for path in program, *ROOT.glob("LICENSE-*"), ROOT / "README.md":
            shutil.copy(path, folder)
        for shell, file in COMPLETIONS.items():
            (folder / "completions" / file).write_bytes(subprocess.check_output([program, "completions", shell]))
        return shutil.make_archive(str(out / name), "zip" if sys.platform == "win32" else "gztar", scratch, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a folder")
    parser.add_argument("--profile", default="release", help="Cargo's")
    parser.add_argument("--compatibility", help="on Linux, the tag that the wheel must meet, as in manylinux_2_28")
    arguments = parser.parse_args()
    features = "wgpu" if sys.platform == "darwin" else "wgpu,cuda"
    out, options = arguments.out.resolve(), ["--locked", "--profile", arguments.profile, "--features", features]
    tag = ["--compatibility", arguments.compatibility] if arguments.compatibility else []
    subprocess.run([sys.executable, "-m", "maturin", "build", "--out", out, *tag, *options], cwd=ROOT, check=True)
    print(archive(binary(options), out))


if __name__ == "__main__":
    main()
