"""A small training run that draws from every generator, in workers too, and sets no seed."""

import random
import sys

import numpy as np
import torch


class Noise(torch.utils.data.Dataset):
    def __len__(self):
        return 16

    def __getitem__(self, index):
        return torch.randn(1, 8, 8) + random.random(), np.float32(np.random.rand())


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    layers = [torch.nn.Conv2d(1, 4, 3), torch.nn.Dropout(), torch.nn.Flatten(), torch.nn.Linear(144, 1)]
    model = torch.nn.Sequential(*layers).to(device)
    loader = torch.utils.data.DataLoader(Noise(), 4, shuffle=True, num_workers=2, multiprocessing_context=sys.argv[1])
    for _ in range(2):
        for inputs, targets in loader:
            loss = (model(inputs.to(device))[:, 0] - targets.to(device)).square().mean()
            for weight, gradient in zip(model.parameters(), torch.autograd.grad(loss, model.parameters()), strict=True):
                weight.data -= 0.01 * gradient
            print(loss.item(), targets.tolist())
