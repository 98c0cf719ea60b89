"""Record `good/` with real PyTorch on the CPU, and derive `damaged/` from it.

usage: python samples/record.py        (needs torch)
"""

import gzip
import os
import re
import tempfile
from pathlib import Path

import torch
import torch.distributed as dist
import torch.multiprocessing as mp
from torch.profiler import ProfilerActivity, profile, record_function, schedule

HERE = Path(__file__).resolve().parent
WORLD_SIZE = 2


def train(rank: int, scratch: str) -> None:
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
    dist.init_process_group("gloo", f"file://{scratch}/store", rank=rank, world_size=WORLD_SIZE)
    torch.manual_seed(rank)
    layers = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))
    model = torch.nn.parallel.DistributedDataParallel(layers)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    with profile(
        activities=[ProfilerActivity.CPU],
        schedule=schedule(wait=1, warmup=1, active=3, repeat=1),
        record_shapes=True,
        on_trace_ready=lambda done: done.export_chrome_trace(f"{scratch}/rank{rank}.json"),
    ) as profiler:
        for _ in range(5):
            with record_function("load batch"):
                batch = torch.randn(32, 64)
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
            profiler.step()
    dist.destroy_process_group()


def anonymous(trace: bytes, rank: int) -> bytes:
    """Replace the host name and the path, and leave every other byte as Kineto wrote it."""
    trace = re.sub(rb'("host_name": *)"[^"]*"', rb'\1"host"', trace)
    return re.sub(rb'("traceName": *)"[^"]*"', rb'\1"rank%d.json"' % rank, trace)


def write(tree: str, rank: int, stored: bytes) -> None:
    path = HERE / tree / "train" / f"rank{rank}.pt.trace.json.gz"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(stored)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        mp.spawn(train, args=(scratch,), nprocs=WORLD_SIZE)
        traces = [anonymous(Path(scratch, f"rank{rank}.json").read_bytes(), rank) for rank in range(WORLD_SIZE)]
    stored = [gzip.compress(trace, mtime=0) for trace in traces]
    for rank, data in enumerate(stored):
        write("good", rank, data)
    # What Kineto writes for record_function('load "batch"'), and a copy that stopped part of the way.
    write("damaged", 0, gzip.compress(traces[0].replace(b'"load batch"', b'"load "batch""'), mtime=0))
    write("damaged", 1, stored[1][: len(stored[1]) * 2 // 3])


if __name__ == "__main__":
    main()
