"""Run the benchmarks and print a Markdown table: ``python benchmarks/run.py [NAME...]``."""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    here = Path(__file__).parent
    sys.path.append(str(here.parent / "tests"))  # for the stand-in trackers
    every = sorted(path.stem.removeprefix("bench_") for path in here.glob("bench_*.py"))
    print("| Measure | Result | Target | Met | Detail |\n|---|---|---|---|---|")
    for name in sys.argv[1:] or every:
        for result in import_module(f"bench_{name}").run():
            print(result.row(), flush=True)
