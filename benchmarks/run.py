"""Runs Gloam and its peers side by side, prints the tables, and saves each engine's picture.

Timings are noisy, so engines take turns for several rounds, and ratios are taken within a round.
"""

import argparse
import importlib.util
import json
import os
import statistics
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Result = dict[str, Any]

HERE = Path(__file__).parent
SUFFIXES = (".glb", ".gltf", ".obj")
PEERS = ("panda3d", "pygfx", "ursina")
# The most that Gloam at low quality should take, as a share of the fastest tuned peer's frame.
FRAME_LIMITS = {
    "casters": 1,
    "static10k": 0.8,
    "moving10k": 0.6,
    "lights256": 0.15,
    "shadows16": 0.5,
}
# A case of engine_time.py, its count, and the most that it should take in units.
ENGINE_CASES = (
    ("still", 100_000, 0.1),
    ("all_move", 100_000, 0.4),
    ("spawn", 100_000, 0.25),
    ("all_turn", 100_000, None),
    ("distinct", 1000, None),
    ("deep", 1000, None),
    ("lights", 1024, None),
)


def run(script: str, *arguments: object) -> Result:
    """The last line that a script prints. A peer that crashes is reported, and the rest go on."""
    command = [sys.executable, str(HERE / script), *map(str, arguments)]
    if script in ("peer_panda3d.py", "peer_ursina.py") and "DISPLAY" not in os.environ:
        command = ["xvfb-run", "-a", *command]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode and script.removesuffix(".py").removeprefix("peer_") in PEERS:
        return {"unsupported": f"failed with status {done.returncode}: {done.stderr[-200:]}"}
    if done.returncode:
        raise SystemExit(done.stderr)
    result: Result = json.loads(done.stdout.splitlines()[-1])
    return result


def table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def verdict(value: float, limit: float | None) -> str:
    return "" if limit is None else f"{limit:g}, {'met' if value <= limit else 'MISSED'}"


def median(results: Sequence[Result], key: str) -> float:
    return float(statistics.median(result[key] for result in results))


def whole_frames(rounds: int, pictures: Path) -> None:
    peers = [name for name in PEERS if importlib.util.find_spec(name)]
    if not peers:
        raise SystemExit('there is no peer to compare with: pip install -e ".[peers]"')
    pictures.mkdir(parents=True, exist_ok=True)
    engines = {"Gloam low": ("peer_gloam.py", "--quality=low")}
    engines |= {name: (f"peer_{name}.py", "--tuned") for name in peers}
    engines |= {"Gloam default": ("peer_gloam.py", "--quality=default")}
    results: dict[str, dict[str, list[Result]]] = {}
    for workload in FRAME_LIMITS:
        results[workload] = {name: [] for name in engines}
        for name, (script, flag) in list(engines.items()) * rounds:
            picture = pictures / f"{workload}-{name.lower().replace(' ', '-')}.png"
            results[workload][name].append(run(script, workload, flag, "--screenshot", picture))

    rows, notes = [], set()
    for workload, limit in FRAME_LIMITS.items():
        ran = {
            n: runs for n, runs in results[workload].items() if all("frame_ms" in r for r in runs)
        }
        rivals = [ran[name] for name in peers if name in ran]
        best = [min(run["frame_ms"] for run in turn) for turn in zip(*rivals, strict=True)]
        times = [f"{median(ran[name], 'frame_ms'):.0f}" if name in ran else "-" for name in engines]
        low, default = (
            statistics.median(
                run["frame_ms"] / peer for run, peer in zip(ran[name], best, strict=True)
            )
            if best
            else float("nan")
            for name in ("Gloam low", "Gloam default")
        )
        rows.append((workload, *times, f"{low:.2f}", verdict(low, limit), f"{default:.2f}"))
        for name, runs in results[workload].items():
            remarks = [note for run in runs for note in run.get("notes", [run.get("unsupported")])]
            notes |= {f"{name}, {workload}: {remark}" for remark in remarks}
    table(("ms a frame", *engines, "Low / best peer", "Limit", "Default / best peer"), rows)
    table(
        ("moving10k", "Seconds to the first frame", "Peak MB"),
        (
            (name, f"{median(runs, 'startup_s'):.2f}", f"{median(runs, 'peak_rss_mb'):.0f}")
            for name, runs in results["moving10k"].items()
            if all("frame_ms" in run for run in runs)
        ),
    )
    print("", *sorted(notes), f"The pictures are in {pictures}", sep="\n")


def engine_times() -> None:
    def row(case: str, count: int, limit: float | None) -> Sequence[object]:
        result = run("engine_time.py", case, count)
        units = result["frame_ms"] / result["unit_ms"]
        times = (f"{result[key]:.1f}" for key in ("frame_ms", "p99_ms", "longest_gc_ms", "unit_ms"))
        return case, f"{count:,}", *times, f"{units:.3f}", verdict(units, limit)

    heads = (
        "Case",
        "Count",
        "Median ms",
        "99th percentile",
        "Longest GC",
        "Unit",
        "Units",
        "Limit",
    )
    table(heads, (row(*case) for case in ENGINE_CASES))
    if importlib.util.find_spec("panda3d"):
        result = run("engine_time.py", "one_at_a_time", 10_000)
        loop, peer = result["change_ms"], result["unit_ms"]
        titles = "ms for 10,000 assignments", "With the frame", "Panda3D set_pos", "Ratio", "Limit"
        ratio = loop / peer
        table(titles, [(loop, result["frame_ms"], peer, f"{ratio:.2f}", verdict(ratio, 1))])


def scaling() -> None:
    def row(count: int) -> Sequence[object]:
        runs = [run("engine_time.py", case, count, "--frames=30") for case in cases]
        memory = run("engine_time.py", "memory", count)["bytes"]
        times = (f"{result['frame_ms']:.1f}" for result in runs)
        return f"{count:,}", *times, f"{runs[0]['build_s']:.2f}", f"{memory:.0f}"

    cases = ("still", "all_move", "spawn")
    heads = ("Entities", *(f"{case} ms" for case in cases), "Seconds to build", "Bytes an entity")
    table(heads, map(row, (1000, 10_000, 100_000, 1_000_000)))


def models(folder: Path) -> None:
    def size(model: Path) -> int:
        """With the files beside it, if they are its own."""
        alone = sum(file.suffix.lower() in SUFFIXES for file in model.parent.iterdir()) == 1
        return sum(file.stat().st_size for file in (model.parent.rglob("*") if alone else [model]))

    def row(model: Path) -> Sequence[object]:
        result = run("load_time.py", model)
        ratio = result["gloam_ms"] / result["trimesh_decoded_ms"]
        times = (f"{result[key]:.0f}" for key in ("gloam_ms", "trimesh_ms", "trimesh_decoded_ms"))
        return model.name, f"{size(model) / 1e6:.1f}", *times, f"{ratio:.2f}", verdict(ratio, 1)

    found = [file for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES]
    found.sort(key=size, reverse=True)
    objs = [file for file in found if file.suffix.lower() == ".obj"]
    largest = [*[file for file in found if file not in objs][:6], *objs[:2]]
    heads = ("File", "MB", "Gloam ms", "trimesh", "With its images decoded", "Ratio", "Limit")
    table(heads, map(row, largest))
    for knight in (file for file in found if file.name == "Knight.glb"):
        result = run("engine_time.py", "crowd", 100, "--model", knight)
        crowd, cubes = result["crowd_ms"], result["cubes_ms"]
        titles = ("ms for 100 knights", "10,000 cubes, one at a time", "Ratio", "Limit")
        table(titles, [(crowd, cubes, f"{crowd / cubes:.2f}", verdict(crowd / cubes, 1))])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("frames", "engine", "scaling", "models"))
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="of glTF and OBJ files")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pictures", type=Path, default=HERE / "pictures")
    args = parser.parse_args()
    if args.only in (None, "frames"):
        whole_frames(args.rounds, args.pictures)
    if args.only in (None, "engine"):
        engine_times()
    if args.only in (None, "scaling"):
        scaling()
    if args.only in (None, "models") and args.models:
        models(args.models)
