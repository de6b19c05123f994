"""Prints each scene's worst figures over some seeds. From tests/: `python -m truth 1 2 3`."""

import sys
import tempfile
from pathlib import Path

from truth import judge, scenes

seeds, over = [int(seed) for seed in sys.argv[1:]] or [1], 0
with tempfile.TemporaryDirectory() as folder:
    for name in scenes.SHADOWS | scenes.LIGHTING:
        runs = [judge.measure(name, seed, Path(folder)) for seed in seeds]
        worst = {key: max(run[key] for run in runs) for key in runs[0]}
        over += any(value > judge.LIMITS[key] for key, value in worst.items())
        print(f"{name:24}", *(f"{key} {value:.3f}%" for key, value in worst.items()), sep="  ")
sys.exit(f"{over} scenes are over a limit" if over else 0)
