"""Regenerate docs/label-efficiency.md and its plots.

    uv run --group benchmarks python -m benchmarks.label_efficiency DATA [--only SECTION ...]

DATA is a folder of labeled CSV files. Each section's runs are kept in the cache folder, so
`--only` and `--learners` rerun some and reuse the others. A bare `--only` just redraws.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.label_efficiency import page, planted_runs, plots, real_runs
from benchmarks.label_efficiency.results import Run

ROOT = Path(__file__).parents[2]
SECTIONS = ("clean", "dimensions", "noise", "real", "embeddings")


def load(path: Path) -> list[Run]:
    return [Run(*run) for run in json.loads(path.read_text())]


def measure(section: str, options: argparse.Namespace) -> None:
    jobs = {
        "clean": planted_runs.clean,
        "dimensions": planted_runs.dimensions,
        "noise": planted_runs.noise,
        "real": partial(real_runs.plain, folder=options.data),
        "embeddings": partial(real_runs.embedded, folder=options.data, cache=options.cache),
    }[section](range(options.seed, options.seed + options.runs))
    started, path = time.process_time(), options.cache / f"{section}.json"
    kept = {run[:3]: run for run in load(path)} if path.exists() else {}
    runs = []
    for job in jobs:
        if options.learners is None or job.learner in options.learners:
            runs.append(Run(*job[:3], job.measure()))
        elif job[:3] in kept:
            runs.append(kept[job[:3]])
    path.write_text(json.dumps(runs))
    print(f"{section}: {time.process_time() - started:.0f} s of CPU time", flush=True)


def publish(results: dict[str, list[Run]], docs: Path) -> None:
    figures = {
        "clean": plots.error_curves(results["clean"]),
        "scaling": plots.scaling(results["clean"], results["dimensions"]),
        "noise": plots.error_curves(results["noise"]),
        "real": plots.f1_curves(results["real"]),
        "embeddings": plots.f1_curves(results["embeddings"]),
    }
    (docs / "plots").mkdir(parents=True, exist_ok=True)
    for name, figure in figures.items():
        figure.savefig(docs / "plots" / f"{name}.png", dpi=90)
    (docs / "label-efficiency.md").write_text(page.write(results), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="*", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--learners", nargs="+", choices=plots.COLOURS)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", type=Path, default=ROOT / ".benchmark_cache")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs")
    options = parser.parse_args()
    for name in real_runs.TEXTS + real_runs.TABLES:
        if not (options.data / f"{name}.csv").is_file():
            parser.error(f"{options.data} has no {name}.csv")
    options.cache.mkdir(parents=True, exist_ok=True)
    for section in options.only:
        with threadpool_limits(1):
            measure(section, options)
    files = {section: options.cache / f"{section}.json" for section in SECTIONS}
    if missing := [section for section, path in files.items() if not path.exists()]:
        raise SystemExit(f"The page still needs these sections: {' '.join(missing)}")
    publish({section: load(path) for section, path in files.items()}, options.docs)


if __name__ == "__main__":
    main()
