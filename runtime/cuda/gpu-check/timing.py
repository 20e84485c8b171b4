"""What the timings share. An engine answers a number of seconds with the median milliseconds of its calls in that time."""
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

import networks

Engine = Callable[[float], float]
ROUNDS = 5
ROUND_SECONDS = 0.08


class Server:
    """An engine in a process of its own, which has run its model once."""

    def __init__(self, command: Sequence[str | Path]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        if self.process.stdout.readline() != "ready\n":
            raise RuntimeError(f"{command} did not start")

    def __call__(self, seconds: float) -> float:
        print(seconds, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())

    def finish(self) -> str:
        """Ends the process, and returns what it then prints: for Ingot, the time of each step."""
        return self.process.communicate()[0]


def compile_jar(java: list[str], model: Path, batch: int, folder: Path, *flags: str) -> None:
    """Fills a new folder with a network's jar and its inputs."""
    folder.mkdir()
    for name, tensor in networks.inputs(model.stem, batch).items():
        np.save(folder / f"{name}.npy", tensor.numpy())
    subprocess.run([*java, "dev.ingot.cli.Main", "compile", model, "-o", folder / "model.jar", "--dim", f"n={batch}", *flags],
                   check=True, stdout=subprocess.DEVNULL)


def serve_jar(java: list[str], folder: Path, threads: int = 1) -> Server:
    """Starts a JVM on what compile_jar wrote. It leaves its results in that folder."""
    return Server([*java, "dev.ingot.compiler.cuda.GpuCheck", "serve", folder / "model.jar", folder, str(threads)])


def timed(call: Callable[[], object]) -> Engine:
    def median_ms(seconds: float) -> float:
        times, end = [], time.perf_counter() + seconds
        while (start := time.perf_counter()) < end:
            call()
            times.append(time.perf_counter() - start)
        return 1e3 * statistics.median(times)

    return median_ms


def alternate(*engines: Engine) -> list[Sequence[float]]:
    """Warms the engines up, and returns the times of each in alternating rounds."""
    for engine in engines:
        engine(3 * ROUND_SECONDS)
    return list(zip(*([engine(ROUND_SECONDS) for engine in engines] for _ in range(ROUNDS))))


def speed_up(ours: Sequence[float], theirs: Sequence[float]) -> str:
    ratios = sorted(their / our for our, their in zip(ours, theirs))
    return f"{statistics.median(ratios):.2f} ({ratios[0]:.2f} to {ratios[-1]:.2f})"


def relative_error(actual: np.ndarray, expected: np.ndarray) -> float:
    return float(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
