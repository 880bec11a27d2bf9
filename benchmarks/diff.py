"""`lineal diff` of one edit as a whole process, against a cold `lineal ingest dbt` of the same project.

python -m benchmarks.diff [--models 5000]
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.ingest import ingest, measure

LINEAL = Path(sys.executable).with_name("lineal")
EDITS = {
    "rows": lambda sql: f"select * from ({sql}) edited where id > 0",
    "logic": lambda sql: f"select * replace (id + 1 as id) from ({sql}) edited",
    "removed": lambda sql: f"select * exclude (created_at) from ({sql}) edited",
}


def descendants(children: dict[str, list[str]], key: str) -> int:
    reached, waiting = set(), [key]
    while waiting:
        fresh = set(children[waiting.pop()]) - reached
        reached |= fresh
        waiting += fresh
    return len(reached)


def chosen_models(manifest: dict) -> dict[str, tuple[int, str]]:
    """Staging models by how many models and tests come after them."""
    staging = [key for key in manifest["nodes"] if key.startswith("model.") and ".stg_" in key]
    ranked = sorted((descendants(manifest["child_map"], key), key) for key in staging)
    return {"median": ranked[len(ranked) // 2], "99th": ranked[len(ranked) * 99 // 100], "widest": ranked[-1]}


def write_edited(base: Path, head: Path, key: str, kind: str) -> None:
    manifest = json.loads((base / "manifest.json").read_bytes())
    node = manifest["nodes"][key]
    for field in ("raw_code", "compiled_code"):
        node[field] = EDITS[kind](node[field])
    shutil.copytree(base, head, dirs_exist_ok=True)
    (head / "manifest.json").write_text(json.dumps(manifest))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    rounds = range(arguments.rounds)
    with tempfile.TemporaryDirectory() as folder:
        base, head, empty = (Path(folder, name) for name in ("base", "head", "empty"))
        measure(
            [sys.executable, "-m", "benchmarks.dbt_project", "artifacts", base, "--models", arguments.models]
        )
        cold = min(ingest(base, Path(folder, f"home-{number}")) for number in rounds)
        print(f"cold ingest {cold}")
        for rank, (reach, key) in chosen_models(json.loads((base / "manifest.json").read_bytes())).items():
            for kind in EDITS:
                write_edited(base, head, key, kind)
                for side, home in ((base, empty), ("store", Path(folder, "home-0"))):
                    cost = min(
                        measure([LINEAL, "diff", side, head, "--json"], LINEAL_HOME=home) for _ in rounds
                    )
                    print(
                        f"{rank:6} ({reach:5} after it) {kind:7} {Path(side).name:5} {cost}   "
                        f"{cost.wall / cold.wall:.2f} of its wall time, {cost.cpu / cold.cpu:.2f} of its CPU",
                        flush=True,
                    )


if __name__ == "__main__":
    main()
