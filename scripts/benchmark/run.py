"""Times `sfd` beside its peers, on the same clouds and threads, and prints a table. It needs Linux and an idle machine."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from calls import CASES, FLAGS, WITHOUT_PYTHON
from measure import Command, Measurement, in_turn, total
from toolkit import borrow_from_pytorch

HERE = Path(__file__).resolve().parent
GROUPS = ["commands", "scans", "million", "ten-million", "small", "network", "lgd", "features"]
SFD_NET = HERE.parents[1] / "checkpoints" / "sfd-net.safetensors"
MILLION = 1_000_000
# What a GPU must reach: this many times PyTorch's speed.
SPEED = {"inference": 2, "step": 3}

Row = tuple[str, Measurement, dict[str, Measurement]]


class Benchmark:
    def __init__(self, arguments: argparse.Namespace, work: Path) -> None:
        self.arguments, self.work, self.failures = arguments, work, list[str]()

    def cloud(self, count: int, order: str = "shuffled", noise: float = 0) -> Path:
        """Made by another process, since a child's peak memory is at least its parent's."""
        path = self.work / f"{count}-{order}-{noise}.npy"
        if not path.exists():
            subprocess.run([sys.executable, HERE / "clouds.py", str(count), str(noise), order, path], check=True)
        return path

    def sfd(self, *words: str | Path) -> Command:
        return [self.arguments.sfd, *words, "--device", self.arguments.device, "--json", "--quiet"]

    def convert(self, command: str, cloud: Path, *more: str) -> Command:
        return self.sfd(command, cloud, "--out", self.work / "out.ply", *more)

    def peer(self, *words: str | Path) -> Command:
        return [sys.executable, HERE / "peer.py", *words]

    def time(self, sides: dict[str, Command], repeats: int | None = None) -> dict[str, Measurement]:
        return in_turn(sides, self.arguments.threads, repeats or self.arguments.repeats or 3, self.arguments.patience)

    def find_toolkit(self) -> None:
        """Takes the machine's CUDA toolkit if that works, and else PyTorch's."""
        trial = self.convert("detect", self.cloud(1000))
        first = subprocess.run(trial, capture_output=True, text=True, check=False)
        if first.returncode:
            os.environ.update(borrow_from_pytorch())
            second = subprocess.run(trial, capture_output=True, text=True, check=False)
            if second.returncode:
                sys.exit(f"{first.stderr}and with PyTorch's toolkit, {second.stderr}")

    def hold_to_avx2(self) -> None:
        library = self.work / "avx2.so"
        subprocess.run(["gcc", "-O2", "-shared", "-fPIC", HERE / "avx2.c", "-o", library], check=True)
        os.environ["LD_PRELOAD"] = str(library)

    def network(self) -> Iterator[Row]:
        device, batch, points = self.arguments.device, str(self.arguments.batch), self.arguments.points
        cloud, repeats = self.cloud(points), str(self.arguments.repeats or (3 if device == "cpu" else 21))
        for work, name in (
            ("inference", f"SFD-Net inference, {points:,} points"),
            ("step", f"SFD-Net training step, {batch} × 500"),
        ):
            sides = {
                "sfd": self.sfd("time", work, cloud, "--repeats", repeats, "--batch", batch),
                "PyTorch": self.peer("pytorch", cloud, work, device, repeats, batch),
            }
            ours, theirs = self.time(sides, 1).values()
            ours.report["runs"] = theirs.report["runs"] = int(repeats)
            if device == "cpu":
                yield name, ours, {"PyTorch": theirs}
                if work == "inference":
                    whole = self.time({"sfd": self.convert("detect", cloud, "--model", str(SFD_NET))})["sfd"]
                    yield "the same, with `detect`'s start, files and LGD", whole, {"PyTorch": theirs}
                continue
            peer = f"PyTorch on {theirs.report['device']}"
            yield f"{name}, on {ours.report['device']}", ours, {peer: theirs}
            given = [
                Measurement(side.report["without_indices"], side.megabytes, side.report) for side in (ours, theirs)
            ]
            yield "the same, given the indices", given[0], {peer: given[1]}
            if theirs.seconds < SPEED[work] * ours.seconds or given[1].seconds < SPEED[work] * given[0].seconds:
                self.failures.append(f"{name}: under {SPEED[work]} times PyTorch's speed")
            for off in ours.report["agreement"]:
                print(f"against the CPU: {off}", file=sys.stderr)
                if not off["agrees"]:
                    self.failures.append(f"{off['model']}: not the CPU's results")

    def input(self, kind: str, count: int) -> Path:
        path = self.work / ("mesh.obj" if kind == "mesh" else f"{kind}-{count}.npy")
        if not path.exists():
            subprocess.run([sys.executable, HERE / "inputs.py", kind, str(count), path], check=True)
        return path

    def commands(self) -> Iterator[Row]:
        """Each one that users call, beside the same through Python if the package is installed. Large inputs run once."""
        for command, (kinds, extension, counts) in CASES.items():
            if subprocess.run([self.arguments.sfd, command, "--help"], capture_output=True, check=False).returncode:
                print(f"this sfd has no `{command}`", file=sys.stderr)
                continue
            for count, repeats in zip(counts, (3, 1)):
                inputs, out = [self.input(kind, count) for kind in kinds], self.work / f"out.{extension}"
                flags = [*(["--out", str(out)] if extension else []), *FLAGS.get(command, [])]
                sides = {"sfd": self.sfd(command, *inputs, *flags)}
                if find_spec("sfdnet") and command not in WITHOUT_PYTHON:
                    sides["Python"] = [sys.executable, HERE / "calls.py", command, *inputs, out]
                times = self.time(sides, self.arguments.repeats or repeats)
                yield f"`{command}`, {count:,} points", times.pop("sfd"), times

    def small(self) -> Iterator[Row]:
        yield "`detect`, 10,000 points", self.time({"sfd": self.convert("detect", self.cloud(10_000))}, 11)["sfd"], {}

    def scans(self) -> Iterator[Row]:
        """Each scan by itself, and then their sums."""
        if not self.arguments.scans:
            return
        every = []
        for scan in sorted(self.arguments.scans.glob("*.npy")):
            sides = {
                "`detect`": self.convert("detect", scan),
                "`curves`": self.sfd("curves", scan, "--out", self.work / "out.json"),
                **({"Python's `detect`": self.peer("sfdnet", scan)} if find_spec("sfdnet") else {}),
                "pgeof": self.peer("pgeof", scan),
            }
            every.append(times := self.time(sides))
            yield f"`detect`, {scan.stem}", times["`detect`"], {"pgeof": times["pgeof"]}
        sums = {side: total([times[side] for times in every]) for side in every[0]}
        peer = sums.pop("pgeof")
        yield from ((f"{side}, all {len(every)} scans", ours, {"pgeof": peer}) for side, ours in sums.items())

    def million(self) -> Iterator[Row]:
        for order in "ordered", "shuffled":
            cloud = self.cloud(MILLION, order)
            times = self.time({"detect": self.convert("detect", cloud), "pgeof": self.peer("pgeof", cloud)})
            yield f"`detect`, a million points, {order}", times.pop("detect"), times
        noisy = self.convert("detect", self.cloud(MILLION, noise=0.125))
        yield "`detect`, a million points, shuffled, with 0.125% noise", self.time({"sfd": noisy})["sfd"], {}

    def lgd(self) -> Iterator[Row]:
        eigen = self.work / "lgd_eigen"
        flags = ["-O3", "-march=native", "-DNDEBUG", "-fopenmp", "-I/usr/include/eigen3"]
        subprocess.run(["g++", *flags, HERE.parent / "reference" / "lgd_eigen.cpp", "-o", eigen], check=True)
        for order in "ordered", "shuffled":
            cloud = self.cloud(MILLION, order)
            sides = {
                "lgd": self.convert("lgd", cloud),
                "lgd --variant authors": self.convert("lgd", cloud, "--variant", "authors"),
                "C++": self.peer("eigen", cloud, eigen),
                "pgeof": self.peer("pgeof", cloud),
            }
            times = self.time(sides)
            for command, peers in ("lgd", ["C++", "pgeof"]), ("lgd --variant authors", ["C++"]):
                yield f"`{command}`, a million points, {order}", times[command], {peer: times[peer] for peer in peers}

    def ten_million(self) -> Iterator[Row]:
        sides = {command: self.convert(command, self.cloud(10 * MILLION)) for command in ("lgd", "detect")}
        for command, ours in self.time(sides).items():
            yield f"`{command}`, ten million points, shuffled", ours, {}

    def features(self) -> Iterator[Row]:
        sys.path.insert(0, str(HERE.parent / "features"))
        from peers import commands

        cloud = self.cloud(200_000, noise=0.01)
        for method, sides in commands(Path(self.arguments.sfd), cloud, self.arguments.threads, self.work).items():
            times = self.time(dict(sides))
            yield f"{method}, 200,000 points, shuffled", times.pop("sfd"), times


def print_row(name: str, ours: Measurement, peers: dict[str, Measurement]) -> None:
    def cell(side: Measurement) -> str:
        return f"{side.seconds:.3g} s, {side.megabytes:.0f} MB ({side.report['runs']})"

    others = [f"{peer} | {cell(theirs)} | {theirs.seconds / ours.seconds:.1f}×" for peer, theirs in peers.items()]
    for other in others or [" | | "]:
        print(f"| {name} | {cell(ours)} | {other} |", flush=True)


def install_peers() -> None:
    """Installs the Python peers in an environment of their own, and starts again in that."""
    home = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "sfdnet" / "venv"
    if not home.exists():
        venv.create(home, with_pip=True)
    python = home / "bin" / "python"
    subprocess.run([python, "-m", "pip", "install", "-q", "-r", HERE / "requirements.txt"], check=True)
    os.execv(python, [str(python), *sys.argv, "--installed"])


def install_packages(packages: list[str]) -> None:
    """The C++ peers' libraries, on Debian and its kin."""
    if shutil.which("dpkg") and subprocess.run(["dpkg", "-s", *packages], capture_output=True, check=False).returncode:
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        subprocess.run([*apt, "update", "-qq"], check=True)
        subprocess.run([*apt, "install", "--no-install-recommends", *packages], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, help="by default all on the CPU, and network on a GPU")
    parser.add_argument("--sfd", default=shutil.which("sfd"), required=not shutil.which("sfd"), help="the binary")
    parser.add_argument("--scans", type=Path, help="a folder of real scans, as NPY arrays that start with x y z")
    parser.add_argument("--device", choices=["cpu", "cuda", "wgpu"], default="cpu")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--repeats", type=int, help="by default 3, and 21 for the network on a GPU")
    parser.add_argument("--points", type=int, default=10_000, help="for the network: a multiple of 500")
    parser.add_argument("--batch", type=int, default=16, help="for the network: at most points / 500")
    parser.add_argument("--patience", type=float, default=20, help="seconds after which a side is not repeated")
    parser.add_argument("--avx2", action="store_true", help="hide AVX-512 from every program")
    parser.add_argument("--installed", action="store_true", help="use the peers that this Python and system have")
    arguments = parser.parse_args()
    groups = arguments.only or (GROUPS if arguments.device == "cpu" else ["network"])
    # A GPU's check needs only PyTorch, and takes whichever the machine has.
    has_peers = arguments.device != "cpu" and groups == ["network"] and find_spec("torch") and find_spec("numpy")
    if not (arguments.installed or has_peers or groups == ["commands"]):
        if {"lgd", "features"} & set(groups):
            install_packages(["g++", "libeigen3-dev", "libnanoflann-dev", *["libpcl-dev"] * ("features" in groups)])
        install_peers()

    # pgeof starts a thread for each processor that it may use.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    print(
        "| work | `sfd`: time, memory (runs) | peer | the peer's | `sfd` is as fast |\n| --- | --- | --- | --- | --- |"
    )
    with tempfile.TemporaryDirectory() as work:
        benchmark, start = Benchmark(arguments, Path(work)), time.monotonic()
        if arguments.device == "cuda":
            benchmark.find_toolkit()
        if arguments.avx2:
            benchmark.hold_to_avx2()
        for group in groups:
            for row in getattr(benchmark, group.replace("-", "_"))():
                print_row(*row)
    if arguments.device != "cpu":
        print(f"The check took {time.monotonic() - start:.0f} s.", file=sys.stderr)
    sys.exit("\n".join(benchmark.failures) or None)


if __name__ == "__main__":
    main()
