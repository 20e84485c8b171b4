"""Checks and times the CPU back end on more and more threads, beside ONNX Runtime. Usage: cpu_scaling.py MODELS LOGS JAVA_COMMAND..."""
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

import networks
import timing

CASES = (("resnet50", 1), ("mobilenet_v2", 1), ("encoder", 1), ("encoder", 8))
THREADS = [count for count in (1, 4, 8, 16) if count <= os.cpu_count()]
TOLERANCE = 1e-4


def after_a_pause(engine: timing.Engine) -> timing.Engine:
    """Both engines' threads spin for a while after a call, and would take cores from the other."""

    def wait_and_time(seconds: float) -> float:
        time.sleep(timing.ROUND_SECONDS)
        return engine(seconds)

    return wait_and_time


def compare(model: Path, batch: int, threads: int, folder: Path, ingot: timing.Server, logs: Path) -> bool:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    inputs = {name: tensor.numpy() for name, tensor in networks.inputs(model.stem, batch).items()}
    error = timing.relative_error(np.load(folder / "y.npy"), session.run(["y"], inputs)[0])
    ours, theirs = timing.alternate(after_a_pause(ingot), after_a_pause(timing.timed(lambda: session.run(None, inputs))))
    with open(logs / "cpu-steps", "a") as log:
        print(f"# {model.stem} | {batch} | {threads}\n{ingot.finish()}", file=log)
    print(f"| {model.stem} | {batch} | {threads} | {statistics.median(ours):.2f} | {timing.speed_up(ours, theirs)} | {error:.0e} |", flush=True)
    return error < TOLERANCE


def main(models: Path, logs: Path, java: list[str]) -> bool:
    with tempfile.TemporaryDirectory() as work:
        def start(name: str, batch: int, threads: int) -> tuple[Path, int, int, Path, timing.Server]:
            model, folder = models / f"{name}.onnx", Path(work, f"{name}-{batch}-{threads}")
            timing.compile_jar(java, model, batch, folder)
            return model, batch, threads, folder, timing.serve_jar(java, folder, threads)

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            rows = [pool.submit(start, *case, threads) for case in CASES for threads in THREADS]
        print("| model | batch | threads | Ingot, ms | against ONNX Runtime | error |")
        print("|---" * 6 + "|")
        return all([compare(*row.result(), logs) for row in rows])


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]) else 1)
