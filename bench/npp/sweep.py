"""Times the NPP functions that process pixels beside NVIDIA's, and prints the worst first.

The two sets of libraries have the same sonames, so each runs in a process of its own.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MODULES = [str(ROOT / "npp"), str(ROOT / "tests/npp")]
# These take lists of descriptors or optional results, and pixact_bench times their operations.
LEFT_OUT = "Batch|Marker|PBA|Watershed|BufferSize|HostSize"
NOISE = 1.05
RULE_FROM_PIXELS = 3840 * 2160


@dataclass(frozen=True)
class Row:
    name: str
    ours: float
    theirs: float
    copy: float
    agrees: bool

    @property
    def speed_up(self) -> float:
        return self.theirs / self.ours

    @property
    def is_slower(self) -> bool:
        return self.ours > NOISE * self.theirs

    @property
    def meets_aim(self) -> bool:
        return self.speed_up >= 2 or self.ours <= 1.25 * self.copy


def library_folders() -> tuple[Path, Path]:
    """Ours and NVIDIA's."""
    build = Path(os.environ.get("PIXACT_BUILD", ROOT / "build"))
    nvidias = Path(os.environ.get("PIXACT_NVIDIA_NPP", "/usr/local/cuda"))
    return build / "npp/lib", next(nvidias.glob("lib*/libnppc.so.13")).parent


def environment_for(libraries: Path) -> dict[str, str]:
    paths = [str(libraries), *filter(None, [os.environ.get("LD_LIBRARY_PATH")])]
    return os.environ | {"PYTHONPATH": ":".join(MODULES), "LD_LIBRARY_PATH": ":".join(paths)}


def time_all(libraries: Path, names: list[str], size: list[str]) -> dict[str, Any]:
    """A function that crashes its process is left out, and a new process takes the rest."""
    environment = environment_for(libraries)
    command = [sys.executable, str(HERE / "timer.py"), str(libraries), *size]
    results: dict[str, Any] = {}
    while names:
        process = subprocess.run(
            command, input="\n".join(names), capture_output=True, text=True, env=environment
        )
        lines = [json.loads(line) for line in process.stdout.splitlines() if line.startswith("{")]
        if process.returncode != 0:
            cause = process.stderr.strip().rpartition("\n")[2]
            print(f"{names[len(lines)]} crashed in {libraries}: {cause}", file=sys.stderr)
            if not lines and not results:
                sys.exit(process.stderr)
        results |= {line["name"]: line for line in lines}
        names = names[len(lines) + 1 :]
    return results


def summary(title: str, rows: list[Row], with_aim: bool) -> str:
    mean = math.exp(sum(math.log(row.speed_up) for row in rows) / len(rows))
    aim = f"{sum(row.meets_aim for row in rows)} meet the aim, " if with_aim else ""
    slower = sum(row.is_slower for row in rows)
    return f"{title}: {len(rows)} timed, {aim}{slower} slower, geometric mean {mean:.2f}"


def report(names: list[str], ours: dict[str, Any], theirs: dict[str, Any]) -> list[Row]:
    rows = []
    for name in names:
        mine, peer = ours.get(name, {}), theirs.get(name, {})
        if "time" in mine and "time" in peer:
            agrees = math.isclose(mine["level"], peer["level"], rel_tol=0.02, abs_tol=0.5)
            rows.append(Row(name[:-4], mine["time"], peer["time"], mine["copy"], agrees))
        else:
            print(f"{name} not timed: statuses {mine.get('status')} and {peer.get('status')}")
    rows.sort(key=lambda row: (row.meets_aim, row.speed_up))
    print("\n| Function | pixact | NPP | Copy | Speed-up | Times a copy | Note |")
    print("| --- | ---: | ---: | ---: | ---: | ---: | --- |")
    for row in rows:
        times = f"{row.ours:.1f} | {row.theirs:.1f} | {row.copy:.1f}"
        ratios = f"{row.speed_up:.2f} | {row.ours / row.copy:.2f}"
        print(f"| {row.name} | {times} | {ratios} | {'' if row.agrees else 'results differ'} |")
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a regular expression for the names")
    parser.add_argument("--size", default="3840x2160", help="WIDTHxHEIGHT")
    parser.add_argument("--listed", type=Path, help="only names that start a line of this file")
    options = parser.parse_args()

    sys.path += MODULES
    from nppgen.table import load_table

    names = [
        each.name for each in load_table().functions if each.form and each.name.endswith("_Ctx")
    ]
    names = [n for n in names if re.search(options.only, n) and not re.search(LEFT_OUT, n)]
    if options.listed:
        listed = re.findall(r"^\w+", options.listed.read_text(encoding="utf-8"), re.MULTILINE)
        names = sorted(set(names) & {name.removesuffix("_Ctx") + "_Ctx" for name in listed})
    size = options.size.split("x")
    ours, theirs = (time_all(folder, names, size) for folder in library_folders())
    if rows := report(names, ours, theirs):
        is_large = math.prod(map(int, size)) >= RULE_FROM_PIXELS
        print("\n" + summary(options.size, rows, with_aim=is_large))


if __name__ == "__main__":
    main()
