"""What a run tells the user before and after its jobs."""

import ast
import difflib
import json
import re
import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sedlib.metrics.headlines import headlines
from sedlib.metrics.text import printed_notes
from sedlib.recipes import layout
from sedlib.util.errors import DISK_FULL

NEARLY_FULL_BYTES = 10**7
PRODUCTS = {"detector": "detector.sed", "ONNX": "detector.onnx", "report": "report.html"}
WORDING = {"code": "its code changed", "content": "its data changed", "rows": "its experiments changed"}


def explain(dag: Any) -> str:
    """Which stages of Snakemake's graph will run, in their order, and why."""
    jobs, reasons = Counter[str](), defaultdict[str, dict[str, None]](dict)
    for level in dag.toposorted(set(dag.needrun_jobs(exclude_finished=False))):
        for job in sorted((job for job in level if job.output), key=stage_of):
            jobs[stage_of(job)] += 1
            reasons[stage_of(job)].update(dict.fromkeys(why(dag.reason(job))))
    width = max(map(len, jobs), default=0)
    lines = [
        f"  {stage:{width}}  {count:3} job(s): {'; '.join(reasons[stage])}" for stage, count in jobs.items()
    ]
    return "\n".join(["To run:", *lines]) if lines else "Everything is up to date."


def stage_of(job: Any) -> str:
    """The folder of a job's results. All variants of a stage count as one."""
    parts = Path(job.output[0].partition("@")[0]).parts
    nested = parts[1:2] in [("models",), ("stages",), ("pseudo_labels",), ("data",)]
    return "/".join(parts[: 3 if nested else 2])


def why(reason: Any) -> Iterator[str]:
    if reason.params_changed:
        before, now = (
            {key: value for text in side for key, value in flatten(json.loads(ast.literal_eval(text)))}
            for side in (reason.params_changed.only_old, reason.params_changed.only_new)
        )
        for key in sorted(key for key in before | now if before.get(key) != now.get(key)):
            name = key.removeprefix("method.").removeprefix("recipe.").removeprefix("settings.")
            yield WORDING.get(key, f"{name} went from {before.get(key)} to {now.get(key)}")
    elif reason.forced:
        yield "forced, or left unfinished"
    elif reason.missing_output:
        yield "not made yet"
    elif reason.code_changed:
        yield WORDING["code"]
    else:
        yield "its inputs change"


def flatten(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def unknown_targets(asked: Iterable[str], rules: Iterable[str]) -> str:
    """Advice for each target that is neither a file nor a rule."""
    known = set(rules)
    folders = sorted(name for name in known if name.startswith("results/") and not name.endswith("/"))
    return "".join(
        f"\nerror: {target} is no target with this config and data; "
        f"the nearest are {', '.join(difflib.get_close_matches(target, folders, 3, 0))}"
        for target in sorted(set(asked) - known)
        if not Path(target).suffix
    )


def summarise(results: Iterable[str]) -> str:
    """The headline scores and the report of each system among `results`."""
    lines, results = [], set(results)
    for path in sorted(Path(path) for path in results if Path(path).name == "metrics.json"):
        lines.append(f"\n{path.parent}")
        for name, entry in json.loads(path.read_bytes()).items():
            scores = (f"{title} {entry[key]:.3f}" for key, title in headlines(entry).items())
            lines.append(f"  {name}: {', '.join(scores)} ({entry['clips']:,} clips)")
            lines += [f"    {note}" for note in printed_notes(entry)]
        files = {title: path.with_name(name) for title, name in PRODUCTS.items()}
        lines += [f"  {title}: {file}" for title, file in files.items() if str(file) in results]
    lines += [f"\ntables: {path}" for path in results if Path(path).name == "tables.md"]
    if (table := layout.comparison("table.md")) in results:
        lines.append("\n" + re.sub(r"\\(.)", r"\1", Path(table).read_text(encoding="utf-8")))  # unescaped
        lines += [f"table: {table}", f"plot: {layout.comparison('plot.svg')}"]
    return "\n".join(lines)


def failures(logs: Iterable[str], since: float) -> str:
    """The errors of this run's jobs once more, as Snakemake's own output buries them."""
    if shutil.disk_usage(".").free < NEARLY_FULL_BYTES:  # then the logs may lack the message
        return f"\nerror: {Path.cwd()}: {DISK_FULL}"
    return "".join(f"\n{error}" for error in dict.fromkeys(logged_errors(logs, since)))


def logged_errors(logs: Iterable[str], since: float) -> Iterator[str]:
    """The message with which each job stopped, if it wrote one after that time."""
    for path in map(Path, logs):
        if path.exists() and path.stat().st_mtime >= since:
            text = f"\n{path.read_text(encoding='utf-8', errors='replace')}"
            if "\nerror: " in text:
                yield text[text.index("\nerror: ") :].strip()
