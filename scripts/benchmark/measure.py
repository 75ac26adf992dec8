"""Timing a command."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


@dataclass
class Measurement:
    seconds: float
    megabytes: float
    report: dict[str, Any]
    """What the command printed, if that was a JSON object."""


def once(command: Command, threads: int) -> Measurement:
    """The whole process's time, unless it reports `seconds` of its own, and its peak memory."""
    limits = {name: str(threads) for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "RAYON_NUM_THREADS")}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | limits) as process:
        printed = process.stdout.read() if process.stdout else b""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    report = json.loads(printed) if printed.startswith(b"{") else {}
    return Measurement(report.get("seconds", seconds), usage.ru_maxrss * 1024 / 1e6, report)


def in_turn(sides: dict[str, Command], threads: int, repeats: int, patience: float) -> dict[str, Measurement]:
    """Each side's median time and largest peak. A side is not repeated once it has had `patience` seconds."""
    runs: dict[str, list[Measurement]] = {name: [] for name in sides}
    for _ in range(repeats):
        for name, command in sides.items():
            if sum(run.seconds for run in runs[name]) < patience:
                runs[name].append(once(command, threads))
    return {
        name: Measurement(
            statistics.median(run.seconds for run in own),
            max(run.megabytes for run in own),
            own[-1].report | {"runs": len(own)},
        )
        for name, own in runs.items()
    }


def total(parts: list[Measurement]) -> Measurement:
    """The sum of the times, the largest peak and the fewest runs."""
    runs = min(part.report["runs"] for part in parts)
    return Measurement(sum(part.seconds for part in parts), max(part.megabytes for part in parts), {"runs": runs})
