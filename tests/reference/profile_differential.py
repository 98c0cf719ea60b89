"""With --for rl-insight, mlvet must fail every mutated tree and table that rl-insight's own rules reject.

usage: profile_differential.py MLVET SHARED [MUTATIONS]
"""

import shutil
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from random import Random

import pandas as pd
from mutations import change_file, mutate

MLVET, SHARED = sys.argv[1], Path(sys.argv[2])
MUTATIONS = int(sys.argv[3]) if len(sys.argv) > 3 else 1000
CORPUS = SHARED / "corpus/rl-insight"
sys.path.insert(0, str(SHARED / "reference"))
import profile_rules as reference  # noqa: E402

# The kind, its real sample, and the rules that rl-insight runs on it.
TREES = [
    ("torch", "torch", [reference.TorchJsonFileExistsRule, reference.TorchJsonFieldValidRule]),
    ("mstx", "mstx", [reference.MstxJsonFileExistsRule, reference.MstxJsonFieldValidRule]),
    ("nvtx", "nvtx", [reference.NvtxJsonFileExistsRule, reference.NvtxJsonFieldValidRule]),
    ("ascend-memory", "memory", [reference.AscendMemoryFileExistsRule, reference.AscendMemoryFieldValidRule]),
    ("gmm", "gmm/step_1/actor_update", [reference.GmmDataRule]),
]
# The kind, and one good row.
TABLES = {
    "event-table": {"role": "actor", "name": "a", "rank_id": 0, "start_time_ms": 1.5, "end_time_ms": 2.5},
    "gmm-table": {"role": "actor", "rank_id": 0, "step": 1, "stage": 0, "expert_index": 0, "load": 4},
    "memory-table": {"name": "a", "size_kb": 1.5, "start_time_ms": 2, "duration_ms": 3, "total_allocated_mb": 4},
}


def passes(path, *flags):
    done = subprocess.run([MLVET, "validate-profile", path, "--for", "rl-insight", *flags], capture_output=True)
    assert done.returncode in (0, 1) and not done.stderr, done
    return done.returncode == 0


def objection(rules, data):
    return next((rule.error_message for rule in rules if not rule.check(data)), None)


def compare_trees(kind, sample, rules):
    sample = CORPUS / sample
    rules = [reference.PathExistsRule(), *(rule() for rule in rules)]
    assert objection(rules, sample) is None and passes(sample, "--kind", kind)
    outcomes = Counter()
    for seed in range(MUTATIONS):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(shutil.copytree(sample, Path(scratch, "step_1/root"), copy_function=shutil.copyfile))
            for folder in (root, *filter(Path.is_dir, root.rglob("*"))):
                folder.chmod(0o755)
            mutate(Random(seed), root)
            why = objection(rules, root)
            passed = passes(root, "--kind", kind)
            assert not (why and (passed or passes(root))), f"{kind}, seed {seed}: mlvet passes, but: {why}"
            outcomes["both reject" if why else "both pass" if passed else "only mlvet rejects"] += 1
    conclude(kind, outcomes)


def table_rules(kind):
    content = [reference.MemoryContentRule()] if kind == "memory-table" else []
    return [reference.ParserOutputValidatorRule(list(TABLES[kind])), *content]


def load(path):
    if path.suffix == ".csv":
        return pd.read_csv(path)
    return pd.read_json(path, lines=path.suffix == ".jsonl", precise_float=True)


def compare_tables(kind, row):
    outcomes = Counter()
    for seed in range(MUTATIONS):
        random = Random(seed)
        frame = pd.DataFrame([row] * random.choice([1, 3]))
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, random.choice(["t.csv", "t.json", "t.jsonl"]))
            if path.suffix == ".csv":
                frame.to_csv(path, index=False)
            else:
                frame.to_json(path, orient="records", lines=path.suffix == ".jsonl")
            change_file(random, path)
            try:
                why = objection(table_rules(kind), load(path))
            except Exception as error:  # what pandas cannot load never gets past the rules
                why = repr(error)
            passed = passes(path, "--kind", kind)
            assert not (why and passed), f"{kind}, seed {seed}: mlvet passes {path.read_bytes()}, but: {why}"
            outcomes["both reject" if why else "both pass" if passed else "only mlvet rejects"] += 1
    conclude(kind, outcomes)


def conclude(kind, outcomes):
    print(kind, dict(outcomes))
    # Otherwise the comparison would hold for a checker that always fails, or mutations that do nothing.
    assert min(outcomes["both reject"], outcomes["both pass"]) > MUTATIONS // 25


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # pandas has much to say about the mutated tables
    for tree in TREES:
        compare_trees(*tree)
    for table in TABLES.items():
        compare_tables(*table)
