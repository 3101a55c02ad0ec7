"""Every benchmark in one run. `tests/bench/run` starts this."""

import importlib
from pathlib import Path

from tests.bench.harness import main

NOT_BENCHMARKS = {"fit_meaning", "fit_recall", "harness", "long"}
NAMES = sorted({file.stem for file in Path(__file__).parent.glob("[a-z]*.py")} - NOT_BENCHMARKS)

main(*(importlib.import_module(f"tests.bench.{name}").run for name in NAMES))
