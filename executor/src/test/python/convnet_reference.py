"""Prints convnet.txt for ConvNetTest: a small network's parameters after ten steps in PyTorch."""
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

SHAPES: dict[str, tuple[int, ...]] = {
    "w1": (4, 2, 3, 3), "b1": (4,), "w2": (4, 2, 2, 2), "scale": (8,), "w3": (3, 8), "b3": (3,),
}
OPTIMIZERS: dict[str, Callable[[list[Tensor]], torch.optim.Optimizer]] = {
    "SGD": lambda parameters: torch.optim.SGD(parameters, 0.05, momentum=0.9),
    "ADAGRAD": lambda parameters: torch.optim.Adagrad(parameters, 0.05, eps=1e-8),
    "ADAM": lambda parameters: torch.optim.Adam(parameters, 0.05),
}


def wave(phase: int, *shape: int) -> Tensor:
    """Irregular numbers that the test computes too."""
    index = torch.arange(torch.Size(shape).numel(), dtype=torch.float64)
    return (torch.sin(index * index * 0.37 + phase) / 2).float().reshape(shape)


def train(name: str) -> None:
    p = {key: wave(phase, *shape).requires_grad_() for phase, (key, shape) in enumerate(SHAPES.items())}
    optimizer = OPTIMIZERS[name](list(p.values()))
    for x, label in zip(wave(9, 39, 2, 8, 8).split(4), (torch.arange(39) % 3).split(4)):
        a = functional.max_pool2d(functional.conv2d(x, p["w1"], p["b1"], padding=1).relu(), 2)
        b = functional.avg_pool2d(functional.conv_transpose2d(a, p["w2"], stride=2).tanh(), 4)
        c = functional.layer_norm(b.flatten(1), (8,), p["scale"])
        optimizer.zero_grad()
        functional.cross_entropy(functional.linear(c, p["w3"], p["b3"]), label).backward()
        optimizer.step()
    for key, value in p.items():
        print(name, key, *(f"{element:.7f}" for element in value.flatten().tolist()))


if __name__ == "__main__":
    for optimizer_name in OPTIMIZERS:
        train(optimizer_name)
