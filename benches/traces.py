"""Time validate-profile on Torch traces beside what a user would run instead."""

import gzip
import re
from collections.abc import Iterator
from pathlib import Path

from harness import Bench, Command, make, start, target

RANKS = 8


def with_rank(trace: bytes, rank: int, world_size: int) -> bytes:
    trace, count = re.subn(
        rb'"rank": \d+, "world_size": \d+', b'"rank": %d, "world_size": %d' % (rank, world_size), trace
    )
    if count != 1:
        raise ValueError("the corpus trace has another header than expected")
    return trace


def repeated(trace: bytes, copies: int) -> Iterator[bytes]:
    """One trace with the events `copies` times. Each copy has correlation ids of its own, as in a long run."""
    start, end = trace.index(b"[", trace.index(b'"traceEvents"')) + 1, trace.rindex(b"]")
    events = trace[start:end].rstrip()
    yield trace[:start]
    for copy in range(copies):
        yield b"," * (copy > 0) + events.replace(b'"correlation": ', b'"correlation": %d' % (copy + 1))
    yield trace[end:]


def main(bench: Bench) -> None:
    def check(path: Path) -> Command:
        return [bench.mlvet, "validate-profile", "--strict", path]

    trace = gzip.decompress((bench.shared / "corpus/kineto/df_index_resolver/df_index_resolver.json.gz").read_bytes())
    tree = bench.scratch / "traces"
    for rank in range(RANKS):
        make(tree / f"actor/rank{rank}.json.gz", [with_rank(trace, rank, RANKS)])
    title = f"{RANKS} ranks, {RANKS * len(trace) / 1e6:.0f} MB of JSON in gzip"
    peers = {way: bench.peer(way, tree) for way in ("reference", "simdjson")}
    two = bench.race(title, {"mlvet": check(tree), **peers}, cores=2)
    target("times as fast as reference", two["reference"].seconds / two["mlvet"].seconds, least=30)
    target("times as fast as simdjson", two["simdjson"].seconds / two["mlvet"].seconds, least=2.5)
    target("peak MB", two["mlvet"].resident_mb, most=64)
    one = bench.race(title, {"mlvet": check(tree), "inflate": bench.peer("inflate", tree)}, cores=1)
    target("times the time of inflate", one["mlvet"].seconds / one["inflate"].seconds, most=3)

    small, large = (make(bench.scratch / f"events-x{n}.json.gz", repeated(trace, n)) for n in (10, 100))
    plain = make(bench.scratch / "events-x100.json", repeated(trace, 100))
    title = f"One trace of {plain.stat().st_size / 1e9:.1f} GB"
    two = bench.race(title, {"gzip": check(large), "gzip, a tenth": check(small), "plain": check(plain)}, cores=2)
    target("peak MB", max(figure.resident_mb for figure in two.values()), most=64)
    target("time for ten times the size", two["gzip"].seconds / two["gzip, a tenth"].seconds, most=11)
    one = bench.race(title, {"gzip": check(large), "plain": check(plain)}, cores=1)
    for name, figure in one.items():
        print(f"- gain from the second core, {name}: {figure.seconds / two[name].seconds:.2f}")


if __name__ == "__main__":
    main(start(__doc__))
