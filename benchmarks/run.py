"""Runs the benchmarks, and prints their tables as docs/performance.md lays them out.

Timings are noisy, so engines take turns for several rounds, and ratios are taken within a round.
A ratio that is over its target is reported after the tables.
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
PEERS = {"Panda3D": "panda3d", "pygfx": "pygfx", "Ursina": "ursina"}
LOW, DEFAULT = "Gloam, low", "Gloam, default"
# The most that Gloam at low quality should take, as a fraction of the fastest tuned peer's frame.
FRAME_TARGETS = {
    "casters": 1,
    "static10k": 0.8,
    "moving10k": 0.6,
    "lights256": 0.15,
    "shadows16": 0.5,
    "level": 0.7,
}
CPU_FRAMES = 600  # with nothing drawn, a few frames would all fit inside one disturbance
# A row's title, a case of engine_time.py, its count, and the most that it should take in units.
ENGINE_CASES = (
    ("A floor and nothing else", "floor", 1000, 0.02),
    ("100,000 cubes stand still", "still", 100_000, 0.1),
    ("All move, through `Transforms`", "all_move", 100_000, 0.4),
    ("All move and turn", "all_turn", 100_000, None),
    ("One is created and one deleted", "spawn", 100_000, 0.25),
    ("1,000 distinct meshes and textures", "distinct", 1000, 0.25),
    ("500 bodies fall", "falling", 500, 0.08),
    ("200 Characters walk", "walking", 200, 0.6),
    ("3,000 tweens of position", "tweens", 3000, 0.15),
    ("A hierarchy 1,000 deep moves", "deep", 1000, None),
    ("1,024 lights move", "lights", 1024, None),
    ("200 lamps cast shadows, and 20 cubes move", "lamps", 200, None),
    ("100,000 alpha-blended particles", "particles", 100_000, 0.15),
    ("200 emitters move, with 10,000 particles", "emitters", 200, None),
)

missed_targets: list[str] = []


def run(script: str, *arguments: object, **environment: str) -> Result:
    """Run a script, and return the JSON on the last line that it prints.

    A peer that crashes is reported as unsupported, so that the others go on.
    """
    command = [sys.executable, str(HERE / script), *map(str, arguments)]
    if script in ("peer_panda3d.py", "peer_ursina.py") and "DISPLAY" not in os.environ:
        command = ["xvfb-run", "-a", *command]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode and script.removesuffix(".py").removeprefix("peer_") in PEERS.values():
        return {"unsupported": f"failed with status {done.returncode}: {done.stderr[-200:]}"}
    if done.returncode:
        raise SystemExit(done.stderr)
    result: Result = json.loads(done.stdout.splitlines()[-1])
    return result


def print_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is ready."""
    print(f"\n| {' | '.join(heads)} |\n{'| --- ' * len(heads)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def checked_ratio(what: str, ratio: float, target: float | None) -> str:
    """Return a ratio as text, and add it to `missed_targets` if it is over its target."""
    if target is not None and ratio > target:
        missed_targets.append(f"{what}: {ratio:.3f}, against a target of {target:g}")
    return f"{ratio:.{3 if ratio < 0.1 else 2}f}"


def median(results: Sequence[Result], key: str) -> float:
    return float(statistics.median(result[key] for result in results))


def ratio_to_best_peer(finished: dict[str, list[Result]], engine: str) -> float:
    """Return the median, over the rounds, of an engine's frame time over the fastest peer's."""
    peers = [results for name, results in finished.items() if name in PEERS]
    if not peers:
        return float("nan")
    rounds = zip(finished[engine], *peers, strict=True)
    ratios = (own["frame_ms"] / min(it["frame_ms"] for it in others) for own, *others in rounds)
    return float(statistics.median(ratios))


def whole_frames(rounds: int, pictures: Path) -> None:
    """Time each workload in Gloam and in each installed peer, and save their pictures."""
    peers = {name: module for name, module in PEERS.items() if importlib.util.find_spec(module)}
    if not peers:
        raise SystemExit('there is no peer to compare with: pip install -e ".[peers]"')
    pictures.mkdir(parents=True, exist_ok=True)
    engines = {LOW: ("peer_gloam.py", "--quality=low")}
    engines |= {name: (f"peer_{module}.py", "--tuned") for name, module in peers.items()}
    engines |= {DEFAULT: ("peer_gloam.py", "--quality=default")}

    rows, notes = [], set()
    finished: dict[str, dict[str, list[Result]]] = {}  # by workload, then by engine
    for workload, target in FRAME_TARGETS.items():
        results: dict[str, list[Result]] = {name: [] for name in engines}
        for name, (script, flag) in list(engines.items()) * rounds:
            picture = pictures / f"{workload}-{name.lower().replace(', ', '-')}.png"
            results[name].append(result := run(script, workload, flag, "--screenshot", picture))
            remarks = result.get("notes", [result.get("unsupported")])
            notes |= {f"{name}, {workload}: {remark}" for remark in remarks}
        ran = {name: runs for name, runs in results.items() if all("frame_ms" in it for it in runs)}
        times = [f"{median(ran[name], 'frame_ms'):,.0f}" if name in ran else "" for name in engines]
        low = checked_ratio(workload, ratio_to_best_peer(ran, LOW), target)
        rows.append((f"`{workload}`", *times, low, f"{ratio_to_best_peer(ran, DEFAULT):.2f}"))
        finished[workload] = ran
    print_table(("Workload", *engines, "Low / best peer", "Default / best peer"), rows)
    print_table(
        ("`moving10k`", "Seconds to the first frame", "Peak MB"),
        (
            (name, f"{median(runs, 'startup_s'):.2f}", f"{median(runs, 'peak_rss_mb'):.0f}")
            for name, runs in finished["moving10k"].items()
        ),
    )
    if "Panda3D" in peers:
        compare_cpu_times(rounds)
    print("", *sorted(notes), f"The pictures are in {pictures}", sep="\n")


def compare_cpu_times(rounds: int) -> None:
    """Time the `level` workload with a Mesa that takes each call and draws nothing."""
    scripts = ("peer_gloam.py", "--quality=low"), ("peer_panda3d.py", "--tuned")
    results = [
        run(script, "level", flag, f"--frames={CPU_FRAMES}", GALLIUM_NOOP="true")
        for script, flag in scripts * rounds
    ]
    if reasons := [it["unsupported"] for it in results if "unsupported" in it]:
        missed_targets.append(f"level's CPU time was not measured: {reasons[0]}")
        return
    cpu_ms = [result["cpu_ms"] for result in results]
    times = list(zip(cpu_ms[::2], cpu_ms[1::2], strict=True))
    own, peer = map(statistics.median, zip(*times, strict=True))
    ratio = checked_ratio("level's CPU time", statistics.median(a / b for a, b in times), 1)
    print(
        f"\nWith nothing drawn, `level` takes {own:.1f} ms against Panda3D's {peer:.1f}: {ratio}."
    )


def engine_times() -> None:
    """Time the engine's CPU work in each of `ENGINE_CASES`."""
    results = []

    def row(title: str, case: str, count: int, target: float | None) -> Sequence[object]:
        results.append(result := run("engine_time.py", case, count))
        units = checked_ratio(title, result["frame_ms"] / result["unit_ms"], target)
        return title, f"{result['frame_ms']:.1f}", f"{result['p99_ms']:.1f}", units

    heads = ("Each frame", "Median ms", "99th percentile", "Units")
    print_table(heads, (row(*case) for case in ENGINE_CASES))
    units = [result["unit_ms"] for result in results]
    print(f"\nA unit took {min(units):.0f} to {max(units):.0f} ms.")
    longest = max(result["longest_gc_ms"] for result in results)
    print(f"The longest garbage collection took {longest:.1f} ms.")
    if importlib.util.find_spec("panda3d"):
        result = run("engine_time.py", "one_at_a_time", 10_000)
        ratio = checked_ratio("assignments", result["change_ms"] / result["unit_ms"], 1)
        print(f"10,000 assignments to `position` take {ratio} of the time of Panda3D's `set_pos`.")


def scaling() -> None:
    """Time three cases, and measure the memory, from a thousand to a million entities."""

    def row(count: int) -> Sequence[object]:
        cases = ("still", "all_move", "spawn")
        runs = [run("engine_time.py", case, count, "--frames=30") for case in cases]
        memory = run("engine_time.py", "memory", count)["bytes"]
        times = (f"{result['frame_ms']:.1f}" for result in runs)
        return f"{count:,}", *times, f"{runs[0]['build_s']:.2f}", f"{memory:,.0f}"

    times = ("Still, ms", "All move, ms", "One spawned, ms")
    heads = ("Entities", *times, "Seconds to build", "Bytes per entity")
    print_table(heads, map(row, (1000, 10_000, 100_000, 1_000_000)))


def models(folder: Path) -> None:
    """Time loading a folder's six largest glTF files and its two largest OBJ files.

    If the folder has a Knight.glb, also time a crowd of them.
    """

    def size(model: Path) -> int:
        """Return a model's bytes, with those of its whole folder if it is the only model there."""
        alone = sum(file.suffix.lower() in SUFFIXES for file in model.parent.iterdir()) == 1
        return sum(file.stat().st_size for file in (model.parent.rglob("*") if alone else [model]))

    def row(model: Path) -> Sequence[object]:
        result = run("load_time.py", model)
        ratio = checked_ratio(model.name, result["gloam_ms"] / result["trimesh_decoded_ms"], 1)
        times = (f"{result[key]:.0f}" for key in ("gloam_ms", "trimesh_ms", "trimesh_decoded_ms"))
        return model.name, f"{size(model) / 1e6:.1f}", *times, ratio

    found = [file for file in folder.rglob("*") if file.suffix.lower() in SUFFIXES]
    found.sort(key=size, reverse=True)
    objs = [file for file in found if file.suffix.lower() == ".obj"]
    largest = [*[file for file in found if file not in objs][:6], *objs[:2]]
    heads = ("File", "MB", "Gloam ms", "trimesh ms", "With its images decoded", "Ratio")
    print_table(heads, map(row, largest))
    for knight in (file for file in found if file.name == "Knight.glb"):
        result = run("engine_time.py", "crowd", 100, "--model", knight)
        ratio = checked_ratio("100 knights", result["crowd_ms"] / result["cubes_ms"], 1)
        print(f"\n100 animated knights take {ratio} of the time of 10,000 cubes moved one by one.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("frames", "cpu", "engine", "scaling", "models"))
    parser.add_argument("--models", type=Path, metavar="FOLDER", help="glTF and OBJ files to load")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--pictures", type=Path, default=HERE / "pictures")
    args = parser.parse_args()
    if args.only == "models" and not args.models:
        parser.error("--only models needs --models FOLDER")
    if args.only in (None, "frames"):
        whole_frames(args.rounds, args.pictures)
    if args.only == "cpu":
        compare_cpu_times(args.rounds)
    if args.only in (None, "engine"):
        engine_times()
    if args.only in (None, "scaling"):
        scaling()
    if args.only in (None, "models") and args.models:
        models(args.models)
    for line in missed_targets:
        print(f"MISSED {line}")
