"""The networks that are timed, with random weights. Usage: networks.py FOLDER NAME writes FOLDER/NAME.onnx."""
import sys
import warnings
from pathlib import Path

import torch
import torchvision
from torch import Tensor, nn
from torch.fx.experimental.optimization import fuse
from torch.nn import functional

TOKENS = 128


def attend(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Tensor:
    if not torch.onnx.is_in_onnx_export():
        return functional.scaled_dot_product_attention(q, k, v, mask)
    scores = q @ k.transpose(2, 3) / int(q.shape[-1]) ** 0.5
    return (scores if mask is None else scores + mask).softmax(-1) @ v


class EncoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(384, 1152), nn.Linear(384, 384)
        self.up, self.down = nn.Linear(384, 1536), nn.Linear(1536, 384)
        self.first, self.second = nn.LayerNorm(384), nn.LayerNorm(384)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        q, k, v = (part.reshape(-1, TOKENS, 12, 32).transpose(1, 2) for part in self.qkv(x).split(384, -1))
        x = self.first(x + self.out(attend(q, k, v, mask).transpose(1, 2).reshape(-1, TOKENS, 384)))
        return self.second(x + self.down(functional.gelu(self.up(x))))


class Encoder(nn.Module):
    """MiniLM-L6's architecture. The token 0 is padding."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(30522, 384)
        self.positions = nn.Parameter(torch.randn(TOKENS, 384))
        self.norm = nn.LayerNorm(384)
        self.layers = nn.ModuleList(EncoderLayer() for _ in range(6))

    def forward(self, ids: Tensor) -> Tensor:
        x = self.norm(self.words(ids) + self.positions)
        mask = (ids == 0).to(x.dtype)[:, None, None] * -1e4
        for layer in self.layers:
            x = layer(x, mask)
        return x


def rms_norm(x: Tensor) -> Tensor:
    if not torch.onnx.is_in_onnx_export():
        return functional.rms_norm(x, x.shape[-1:], eps=1e-5)
    return x / (x.pow(2).mean(-1, keepdim=True) + 1e-5).sqrt()


class DecoderLayer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv, self.out = nn.Linear(576, 960, bias=False), nn.Linear(576, 576, bias=False)
        self.gate_up, self.down = nn.Linear(576, 3072, bias=False), nn.Linear(1536, 576, bias=False)

    def forward(self, x: Tensor, cache: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, Tensor]:
        heads = self.qkv(rms_norm(x)).reshape(-1, 15, 1, 64)
        turned = heads[:, :12] * cos + torch.cat([-heads[:, :12, :, 32:], heads[:, :12, :, :32]], -1) * sin
        k, v = turned[:, 9:], heads[:, 12:]
        # The three queries that share a key and a value head are the rows of one attention.
        q = turned[:, :9].reshape(-1, 3, 3, 64)
        mixed = attend(q, torch.cat([cache[:, :3], k], 2), torch.cat([cache[:, 3:], v], 2), None)
        x = x + self.out(mixed.reshape(-1, 576))
        gate, up = self.gate_up(rms_norm(x)).split(1536, -1)
        return x + self.down(functional.silu(gate) * up), torch.cat([k, v], 1)


class Decoder(nn.Module):
    """One decoding step of SmolLM-135M's architecture. It returns the logits and the KV cache's new entries."""

    def __init__(self) -> None:
        super().__init__()
        self.words = nn.Embedding(49152, 576)
        self.layers = nn.ModuleList(DecoderLayer() for _ in range(30))
        angles = (TOKENS / 1e4 ** (torch.arange(32) / 32)).repeat(2)
        self.register_buffer("cos", angles.cos())
        self.register_buffer("sin", angles.sin())

    def forward(self, ids: Tensor, cache: Tensor) -> tuple[Tensor, Tensor]:
        x, entries = self.words(ids), []
        for index, layer in enumerate(self.layers):
            x, entry = layer(x, cache[:, index], self.cos, self.sin)
            entries.append(entry)
        return functional.linear(rms_norm(x), self.words.weight), torch.cat(entries, 1)


def classifier(name: str) -> nn.Module:
    """Returns a network of torchvision's, whose batch norms keep a usual scale and are folded."""
    model = getattr(torchvision.models, name)(**({"zero_init_residual": True} if name == "resnet50" else {}))
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.momentum = None
            layer.weight.data.clamp_(min=0.2)
            layer.bias.data.fill_(1)
    model.train()(torch.randn(2, 3, 224, 224))
    return fuse(model.eval())


def make(name: str) -> nn.Module:
    torch.manual_seed(0)
    return (Encoder() if name == "encoder" else Decoder() if name == "decoder" else classifier(name)).eval()


def inputs(name: str, batch: int) -> dict[str, Tensor]:
    torch.manual_seed(1)
    if name == "encoder":
        return {"x": torch.randint(0, 30522, (batch, TOKENS))}
    if name == "decoder":
        return {"x": torch.randint(0, 49152, (batch,)), "cache": torch.randn(batch, 30, 6, TOKENS, 64)}
    return {"x": torch.randn(batch, 3, 224, 224)}


def export(folder: Path, name: str) -> None:
    example = inputs(name, 1)
    torch.onnx.export(make(name), tuple(example.values()), folder / f"{name}.onnx", dynamo=False, opset_version=17,
                      input_names=list(example), output_names=["y"], dynamic_axes={each: {0: "n"} for each in example})


warnings.filterwarnings("ignore")
torch.set_grad_enabled(False)
if __name__ == "__main__":
    export(Path(sys.argv[1]), sys.argv[2])
