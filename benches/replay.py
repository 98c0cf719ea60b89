"""Time replay-transform beside the same transform in Python, and beside bare encode_batch."""

import json
import random
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from harness import ROOT, Bench, Command, make, start, target
from huggingface_hub import hf_hub_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def passages(longest: int) -> Iterator[str]:
    """Random runs of Python's own manual, which is real English with some code."""
    words = (Path(sysconfig.get_path("stdlib")) / "pydoc_data/topics.py").read_text().replace("\\n", " ").split()
    noise = random.Random(0)
    while True:
        first = noise.randrange(len(words) - longest)
        yield " ".join(words[first : first + noise.randrange(10, longest)])


def chats(count: int) -> Iterator[bytes]:
    turns = passages(120)
    for index in range(count):
        messages = [{"role": role, "content": next(turns)} for role in ["user", "assistant"] * (1 + index % 4)]
        yield json.dumps({"messages": messages}).encode() + b"\n"


def texts(count: int, longest: int) -> Iterator[bytes]:
    for index, text in zip(range(count), passages(longest), strict=False):
        yield json.dumps({"text": f"{index} {text}"}).encode() + b"\n"


def tokenizer() -> Path:
    return [Path(hf_hub_download(MODEL, name)).parent for name in ["tokenizer.json", "tokenizer_config.json"]][0]


def main(bench: Bench) -> None:
    model = tokenizer()

    def race(title: str, way: str, path: Path, least: float) -> None:
        commands: dict[str, Command] = {
            "mlvet": [bench.mlvet, "replay-transform", path, "--tokenizer", model, "--max-seq-len", "2048"],
            way: [sys.executable, ROOT / "benches/python_transform.py", way, model, path],
        }
        figures = bench.race(title, commands, cores=2)
        target(f"times as fast as {way} in Python", figures[way].seconds / figures["mlvet"].seconds, least=least)

    race("10,000 conversations", "conversation", make(bench.scratch / "chats.jsonl", chats(10_000)), 5)
    race("20,000 texts", "encode_batch", make(bench.scratch / "texts.jsonl", texts(20_000, 600)), 0.9)


if __name__ == "__main__":
    main(start(__doc__))
