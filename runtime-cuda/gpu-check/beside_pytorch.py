"""Checks and times Ingot beside PyTorch on one GPU. Usage: beside_pytorch.py LOGS JAVA_COMMAND...

Both sides take their inputs from pageable host memory and return their results there. PyTorch gets
folded batch norms, cuDNN's autotuner and the faster of its two layouts. Weights are random.
"""
import copy
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
import torchvision
from torch.fx.experimental.optimization import fuse

PRECISIONS = ("f32", "tf32", "f16")
BATCHES = (1, 32)
ROUNDS = 5
ROUND_SECONDS = 0.08
# The largest error that passes, as a share of the result's norm.
TOLERANCES = {"f32": 1e-4, "tf32": 1e-2, "f16": 1e-2}


class Layer(torch.nn.Module):
    """A layer of BERT, of MiniLM's size."""

    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.out = torch.nn.Linear(384, 1152), torch.nn.Linear(384, 384)
        self.up, self.down = torch.nn.Linear(384, 1536), torch.nn.Linear(1536, 384)
        self.first, self.second = torch.nn.LayerNorm(384), torch.nn.LayerNorm(384)

    def forward(self, x: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        q, k, v = (part.reshape(-1, 128, 12, 32).transpose(1, 2) for part in self.qkv(x).split(384, -1))
        if torch.onnx.is_in_onnx_export():
            heads = (q @ k.transpose(2, 3) / 32**0.5 + mask).softmax(-1) @ v
        else:
            heads = torch.nn.functional.scaled_dot_product_attention(q, k, v, mask)
        x = self.first(x + self.out(heads.transpose(1, 2).reshape(-1, 128, 384)))
        return self.second(x + self.down(torch.nn.functional.gelu(self.up(x))))


class Encoder(torch.nn.Module):
    """MiniLM-L6's architecture, on 128 tokens of which 0 is padding."""

    def __init__(self) -> None:
        super().__init__()
        self.words = torch.nn.Embedding(30522, 384)
        self.positions = torch.nn.Parameter(torch.randn(128, 384))
        self.norm = torch.nn.LayerNorm(384)
        self.layers = torch.nn.ModuleList(Layer() for _ in range(6))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        x = self.norm(self.words(ids) + self.positions)
        mask = (ids == 0).to(x.dtype)[:, None, None] * -1e4
        for layer in self.layers:
            x = layer(x, mask)
        return x


@dataclass
class Case:
    name: str
    model: torch.nn.Module
    x: torch.Tensor
    precision: str
    folder: Path

    def __str__(self) -> str:
        return f"{self.name} | {len(self.x)} | {self.precision}"


def make(name: str) -> tuple[torch.nn.Module, torch.Tensor]:
    """Returns a model and its largest batch. Batch norms get statistics that keep a usual scale."""
    if name == "encoder":
        return Encoder().eval(), torch.randint(0, 30522, (max(BATCHES), 128))
    options = {"zero_init_residual": True} if name == "resnet50" else {}
    model, x = getattr(torchvision.models, name)(**options), torch.randn(max(BATCHES), 3, 224, 224)
    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = None
            layer.weight.data.clamp_(min=0.2)
            layer.bias.data.fill_(1)
    with torch.no_grad():
        model.train()(x[:8])
    return fuse(model.eval()), x


def serve(case: Case, java: list[str]) -> subprocess.Popen[str]:
    """Compiles a case, and starts a JVM that has run it once."""
    case.folder.mkdir()
    np.save(case.folder / "x.npy", case.x.numpy())
    jar = case.folder / "model.jar"
    subprocess.run([*java, "dev.ingot.cli.Main", "compile", case.folder.parent / f"{case.name}.onnx", "-o", jar,
                    "--target", "cuda", "--precision", case.precision, "--dim", f"n={len(case.x)}"],
                   check=True, stdout=subprocess.DEVNULL)
    server = subprocess.Popen([*java, "dev.ingot.compiler.cuda.GpuCheck", "serve", jar, case.folder],
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    if server.stdout.readline() != "ready\n":
        raise RuntimeError(f"{case} did not load")
    return server


def ask(server: subprocess.Popen[str], seconds: float) -> float:
    print(seconds, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def median_ms(call: Callable[[], object], seconds: float) -> float:
    times, end = [], time.perf_counter() + seconds
    while (start := time.perf_counter()) < end:
        call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def peers(case: Case, layout: torch.memory_format) -> tuple[Callable[[], object], Callable[[], object]]:
    """Returns an eager call from host to host, and the replay of its kernels alone as a CUDA graph."""
    dtype = torch.float16 if case.precision == "f16" else torch.float32
    model = copy.deepcopy(case.model).to("cuda", dtype, memory_format=layout)

    def upload() -> torch.Tensor:
        return case.x.cuda().to(dtype, memory_format=layout) if case.x.is_floating_point() else case.x.cuda()

    result = torch.empty(model(upload()).shape)
    resident, graph = upload(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        model(resident)
    return lambda: result.copy_(model(upload()).float()), lambda held=resident: graph.replay()


def compare(case: Case, server: subprocess.Popen[str], logs: Path) -> bool:
    """Prints a case's row of the table, and tells whether its result is right."""
    x = case.x.cuda()
    expected = copy.deepcopy(case.model).to("cuda", torch.float64)(x.double() if x.is_floating_point() else x).cpu().numpy()
    error = np.linalg.norm(np.load(case.folder / "y.npy") - expected) / np.linalg.norm(expected)
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = case.precision != "f32"
    layouts = [torch.contiguous_format, torch.channels_last][: 2 if x.is_floating_point() else 1]
    calls, replays = zip(*(peers(case, layout) for layout in layouts))
    eager, replay = (min(group, key=lambda call: median_ms(call, ROUND_SECONDS)) for group in (calls, replays))
    ask(server, 3 * ROUND_SECONDS)
    rounds = [(ask(server, ROUND_SECONDS), median_ms(eager, ROUND_SECONDS), median_ms(replay, ROUND_SECONDS)) for _ in range(ROUNDS)]
    ours, theirs, kernels = (statistics.median(column) for column in zip(*rounds))
    ratios = sorted(row[1] / row[0] for row in rounds)
    with open(logs / "steps", "a") as steps:
        print(f"# {case}\n{server.communicate()[0]}", file=steps)
    print(f"| {case} | {ours:.2f} | {theirs:.2f} | {statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"
          f" | {kernels:.2f} | {error:.0e} |", flush=True)
    return bool(error < TOLERANCES[case.precision])


def main(logs: Path, java: list[str]) -> bool:
    warnings.filterwarnings("ignore")
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
        started = []
        for name in ("resnet50", "mobilenet_v2", "encoder"):
            model, x = make(name)
            torch.onnx.export(model, x[:1], f"{folder}/{name}.onnx", dynamo=False, opset_version=17,
                              input_names=["x"], output_names=["y"], dynamic_axes={"x": {0: "n"}})
            cases = [Case(name, model, x[:n], p, Path(folder, f"{name}-{n}-{p}")) for n in BATCHES for p in PRECISIONS]
            started += [(case, pool.submit(serve, case, java)) for case in cases]
        servers = [(case, future.result()) for case, future in started]
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, cuDNN {torch.backends.cudnn.version()}\n")
        print("| model | batch | precision | Ingot, ms | eager, ms | speed-up | PyTorch's kernels alone, ms | error |")
        print("|---" * 8 + "|")
        return all([compare(case, server, logs) for case, server in servers])


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), sys.argv[2:]) else 1)
