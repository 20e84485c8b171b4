"""PyTorch on the GPU. Usage: pytorch_peer.py NETWORK BATCH PRECISION serves the timings of torch.compile.

A call takes its first input from pageable host memory and returns its first result there. A KV cache stays on the GPU.
"""
import copy
import sys
from collections.abc import Callable

import torch
from torch import Tensor, nn

import networks
import timing


class Peer:
    def __init__(self, model: nn.Module, inputs: dict[str, Tensor], precision: str, layout: torch.memory_format) -> None:
        torch.backends.cudnn.benchmark = True
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = precision in ("tf32", "f16")
        self.dtype = {"f16": torch.float16, "f64": torch.float64}.get(precision, torch.float32)
        self.layout = layout
        self.model = copy.deepcopy(model).to("cuda", self.dtype, memory_format=layout)
        self.x, *cache = inputs.values()
        self.cache = [each.to("cuda", self.dtype) for each in cache]

    def upload(self) -> Tensor:
        return self.x.cuda().to(self.dtype, memory_format=self.layout) if self.x.is_floating_point() else self.x.cuda()

    def result(self, model: Callable[..., Tensor | tuple[Tensor, ...]], x: Tensor) -> Tensor:
        y = model(x, *self.cache)
        return y[0] if isinstance(y, tuple) else y

    def whole_calls(self, model: Callable[..., Tensor | tuple[Tensor, ...]]) -> timing.Engine:
        on_host = torch.empty(self.result(model, self.upload()).shape)
        return timing.timed(lambda: on_host.copy_(self.result(model, self.upload()).float()))

    def eager(self) -> timing.Engine:
        return self.whole_calls(self.model)

    def compiled(self) -> timing.Engine:
        return self.whole_calls(torch.compile(self.model, mode="reduce-overhead"))

    def kernels_alone(self) -> timing.Engine:
        """Replays the eager kernels as a CUDA graph, with no copies."""
        resident, graph = self.upload(), torch.cuda.CUDAGraph()
        self.result(self.model, resident)
        with torch.cuda.graph(graph):
            self.result(self.model, resident)
        return timing.timed(lambda held=(self, resident): (graph.replay(), torch.cuda.synchronize()))


def layouts(inputs: dict[str, Tensor]) -> list[torch.memory_format]:
    return [torch.contiguous_format, torch.channels_last][: 2 if inputs["x"].dim() == 4 else 1]


def serve(name: str, batch: int, precision: str) -> None:
    inputs = networks.inputs(name, batch)
    # Without tensor cores, cuDNN is faster with channels first.
    engine = Peer(networks.make(name), inputs, precision, layouts(inputs)[0 if precision == "f32" else -1]).compiled()
    engine(0.1)
    print("ready", flush=True)
    for line in sys.stdin:
        print(engine(float(line)), flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), sys.argv[3])
