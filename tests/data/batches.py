"""Write batches.json: what real PyTorch draws, for seeded choices of all the loader's options."""

import json
from pathlib import Path
from random import Random

import torch
from torch.utils.data import DataLoader, DistributedSampler

random = Random(0)
plans = []
for _ in range(80):
    samples, size, epoch = random.choice([1, 2, 3, 7, 16, 29]), random.randint(1, 5), random.randint(0, 3)
    seed = random.choice([0, 42, 2**32 - 1, random.getrandbits(62)])
    shuffle, drop_last, workers = random.random() < 0.8, random.random() < 0.3, random.choice([0, 0, 0, 2])
    world_size, most = random.choice([None, None, 1, 3, 8]), random.choice([None, None, 2])
    flags = f"--batch-size {size} --seed {seed} --epoch {epoch} --num-workers {workers}"
    flags += " --shuffle" * shuffle + " --drop-last" * drop_last + f" --max-batches {most}" * bool(most)
    data, common = range(samples), {"batch_size": size, "drop_last": drop_last, "num_workers": workers}
    if world_size:
        rank = random.randrange(world_size)
        flags += f" --world-size {world_size} --rank {rank}"
        sampler = DistributedSampler(data, world_size, rank, shuffle=shuffle, seed=seed)
        sampler.set_epoch(epoch)
        batches = list(DataLoader(data, sampler=sampler, **common))
    else:
        loader = DataLoader(data, shuffle=shuffle, generator=torch.Generator().manual_seed(seed), **common)
        batches = [list(loader) for _ in range(epoch + 1)][-1]
    plans.append(json.dumps({"samples": samples, "flags": flags, "batches": [b.tolist() for b in batches[:most]]}))
Path(__file__).with_suffix(".json").write_text("[\n" + ",\n".join(plans) + "\n]\n")
