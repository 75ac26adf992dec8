"""The source package, and a crate that depends on ours, have all that they need. Neither is compiled here."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def packages(folder, *options):
    output = subprocess.check_output(["cargo", "metadata", "--format-version", "1", *options], cwd=folder)
    return {package["name"]: package for package in json.loads(output)["packages"]}


def test_the_source_package_is_whole(tmp_path):
    subprocess.run([sys.executable, "-m", "maturin", "sdist", "--out", tmp_path], cwd=ROOT, check=True)
    shutil.unpack_archive(next(tmp_path.glob("*.tar.gz")), tmp_path / "unpacked")
    (home,) = (tmp_path / "unpacked").iterdir()
    assert packages(home, "--locked", "--all-features")["cubecl-llvm"]["source"] is None
    included = [
        source.parent / name
        for source in home.glob("crates/*/src/**/*.rs")
        for name in re.findall(r'include_(?:str|bytes)!\("([^"]+)"', source.read_text())
    ]
    assert included and [path for path in [*included, home / ".cargo/config.toml"] if not path.is_file()] == []


def test_a_crate_with_cuda_gets_the_stand_in_for_llvm(tmp_path):
    (snippet,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/devices.md").read_text(), re.DOTALL)
    header = '[package]\nname = "user"\nedition = "2024"\n[lib]\npath = "lib.rs"\n'
    (tmp_path / "Cargo.toml").write_text(header + snippet.replace("../sfd-net", str(ROOT)))
    (tmp_path / "lib.rs").touch()
    # For the versions that are downloaded already.
    shutil.copy(ROOT / "Cargo.lock", tmp_path)
    found = packages(tmp_path)
    assert found["cubecl-llvm"]["source"] is None and "cubecl-cuda" in found
