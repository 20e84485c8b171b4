"""Checks and times Ingot beside PyTorch on one GPU. Usage: beside_pytorch.py MODELS LOGS JAVA_COMMAND...

PyTorch gets folded batch norms, cuDNN's autotuner and the faster of its two layouts. COMPILED names the precisions in which
torch.compile is timed too, which takes minutes.
"""
import functools
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

import networks
import pytorch_peer
import timing
from pytorch_peer import Peer

BATCHES = {"resnet50": (1, 32), "mobilenet_v2": (1, 32), "encoder": (1, 32), "decoder": (1,)}
# The largest error that passes in each precision, as a share of the result's norm.
TOLERANCES = {"f32": 1e-4, "tf32": 1e-2, "f16": 1e-2}
network = functools.cache(networks.make)


@dataclass(frozen=True)
class Case:
    name: str
    batch: int
    precision: str
    folder: Path

    def __str__(self) -> str:
        return f"{self.name} | {self.batch} | {self.precision}"


def start_ingot(case: Case, models: Path, java: list[str]) -> timing.Server:
    timing.compile_jar(java, models / f"{case.name}.onnx", case.batch, case.folder, "--target", "cuda", "--precision", case.precision)
    return timing.serve_jar(java, case.folder)


def start_compiled(case: Case) -> timing.Server | None:
    if case.precision not in os.environ.get("COMPILED", "").split():
        return None
    return timing.Server([sys.executable, pytorch_peer.__file__, case.name, str(case.batch), case.precision])


def kernel_ms(steps: str) -> float:
    """Adds up the steps of a profile, but for the copies."""
    rows = (line.split("\t") for line in steps.splitlines())
    return sum(float(row[0]) for row in rows if row[3] not in ("upload", "download"))


def compare(case: Case, ingot: timing.Server, compiled: timing.Server | None, logs: Path) -> bool:
    """Prints a case's row of the table, and tells whether its result is right."""
    model, inputs = network(case.name), networks.inputs(case.name, case.batch)
    exact = Peer(model, inputs, "f64", torch.contiguous_format)
    error = timing.relative_error(np.load(case.folder / "y.npy"), exact.result(exact.model, exact.upload()).cpu().numpy())
    peers = [Peer(model, inputs, case.precision, layout) for layout in pytorch_peer.layouts(inputs)]
    eager, replay = (min(map(way, peers), key=lambda engine: engine(timing.ROUND_SECONDS)) for way in (Peer.eager, Peer.kernels_alone))
    ours, theirs, kernels, *others = timing.alternate(ingot, eager, replay, *([compiled] if compiled else []))
    steps = ingot.finish()
    with open(logs / "steps", "a") as log:
        print(f"# {case}\n{steps}", file=log)
    print(f"| {case} | {statistics.median(ours):.2f} | {timing.speed_up(ours, theirs)}"
          f" | {timing.speed_up(ours, others[0]) if others else ''}"
          f" | {kernel_ms(steps):.2f} | {statistics.median(kernels):.2f} | {error:.0e} |", flush=True)
    return error < TOLERANCES[case.precision]


def main(models: Path, logs: Path, java: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        cases = [Case(name, batch, precision, Path(folder, f"{name}-{batch}-{precision}"))
                 for name, batches in BATCHES.items() for batch in batches for precision in TOLERANCES]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            compiled = pool.map(start_compiled, cases[::-1])
            ingots = pool.map(lambda case: start_ingot(case, models, java), cases[::-1])
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}\n")
        print("| model | batch | precision | Ingot, ms | against eager | against compiled | Ingot's kernels, ms | PyTorch's kernels, ms | error |")
        print("|---" * 9 + "|")
        return all([compare(*row, logs) for row in list(zip(cases[::-1], ingots, compiled))[::-1]])


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]) else 1)
