"""With --for rl-insight, mlvet must fail every mutated tree that rl-insight's own rules reject.

usage: profile_differential.py MLVET SHARED [MUTATIONS]
"""

import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from random import Random

from mutations import mutate

MLVET, SHARED = sys.argv[1], Path(sys.argv[2])
MUTATIONS = int(sys.argv[3]) if len(sys.argv) > 3 else 1000
sys.path.insert(0, str(SHARED / "reference"))
import profile_rules as reference  # noqa: E402

# The kind, its real sample, and the rules that rl-insight runs on it.
TREES = [
    ("torch", "torch", [reference.TorchJsonFileExistsRule, reference.TorchJsonFieldValidRule]),
    ("mstx", "mstx", [reference.MstxJsonFileExistsRule, reference.MstxJsonFieldValidRule]),
    ("nvtx", "nvtx", [reference.NvtxJsonFileExistsRule, reference.NvtxJsonFieldValidRule]),
]


def passes(path, *flags):
    done = subprocess.run([MLVET, "validate-profile", path, "--for", "rl-insight", *flags], capture_output=True)
    assert done.returncode in (0, 1) and not done.stderr, done
    return done.returncode == 0


def objection(rules, data):
    return next((rule.error_message for rule in rules if not rule.check(data)), None)


def compare_trees(kind, sample, rules):
    sample = SHARED / "corpus/rl-insight" / sample
    rules = [reference.PathExistsRule(), *(rule() for rule in rules)]
    assert objection(rules, sample) is None and passes(sample, "--kind", kind)
    outcomes = Counter()
    for seed in range(MUTATIONS):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(shutil.copytree(sample, Path(scratch, "root"), copy_function=shutil.copyfile))
            for folder in (root, *filter(Path.is_dir, root.rglob("*"))):
                folder.chmod(0o755)
            mutate(Random(seed), root)
            why = objection(rules, root)
            passed = passes(root, "--kind", kind)
            assert not (why and (passed or passes(root))), f"{kind}, seed {seed}: mlvet passes, but: {why}"
            outcomes["both reject" if why else "both pass" if passed else "only mlvet rejects"] += 1
    print(kind, dict(outcomes))
    # Otherwise the comparison would hold for a checker that always fails, or mutations that do nothing.
    assert min(outcomes["both reject"], outcomes["both pass"]) > MUTATIONS // 25


if __name__ == "__main__":
    for tree in TREES:
        compare_trees(*tree)
