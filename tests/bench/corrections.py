"""How many corrections the prompt hook notices, and what that costs an ordinary prompt."""

import json
import statistics
import subprocess
import sys

from loregate.rules.corrections import correction_in
from tests.bench.harness import Row, main
from tests.wikis import REPOSITORY

# What the hook has loaded anyway is loaded before the clock starts.
_ADDED_TIME = """
import time, loregate.sessions.record, loregate.sessions.context
start = time.process_time()
import loregate.sessions.offers
loregate.sessions.offers.correction_in("run the tests again and fix what fails in the parser")
print(time.process_time() - start)
"""


def run(bench):
    command = [sys.executable, "-E", "-X", f"pycache_prefix={bench.folder}/pyc", "-c", _ADDED_TIME]
    times = [float(subprocess.check_output(command, cwd=REPOSITORY)) for _ in range(15)]
    floors = statistics.median(times) / bench.floor
    figure = f"{floors:.2f} F ({statistics.median(times) * 1000:.1f} ms)"
    yield Row("Looking for a correction in an ordinary prompt", figure, "0.1 F", floors <= 0.1)
    if (file := bench.shared / "data/coding-memory/set.json").exists():
        data = json.loads(file.read_text())
        noticed = statistics.mean(bool(correction_in(it["prompt"])) for it in data["corrections"])
        yield Row("Corrections noticed, coding-memory", f"{noticed:.0%}", "55%", noticed >= 0.55)
        wrong = statistics.mean(bool(correction_in(it)) for it in data["not_corrections"])
        yield Row("Other prompts taken for one", f"{wrong:.0%}", "at most 10%", wrong <= 0.1)


if __name__ == "__main__":
    main(run)
