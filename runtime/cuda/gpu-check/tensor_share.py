#!/usr/bin/env python3
"""Prints the share of tensor-core instructions in the main loop of each kernel of a jar. Usage: tensor_share.py JAR sm_NN

It needs nvdisasm on the PATH, and no GPU.
"""
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path


def loops(listing: str) -> Iterator[list[str]]:
    """Yields the instructions from each label to a later branch back to it."""
    instructions: list[str] = []
    labels: dict[str, int] = {}
    for line in listing.splitlines():
        if label := re.match(r"(\.L\w+):", line):
            labels[label[1]] = len(instructions)
        elif re.match(r"\s*/\*[0-9a-f]+\*/", line):
            instructions.append(line)
            if (branch := re.search(r"BRA.*`\((\.L\w+)\)", line)) and branch[1] in labels:
                yield instructions[labels[branch[1]] :]


def on_tensor_cores(loop: list[str]) -> int:
    return sum("HMMA" in instruction for instruction in loop)


def report(cubin: Path) -> None:
    listing = subprocess.run(["nvdisasm", "-c", cubin], check=True, capture_output=True, text=True).stdout
    for name, kernel in sorted(re.findall(r"(?ms)^\.text\.(\w+):$(.*?)(?=^\.text\.|\Z)", listing)):
        main = max(loops(kernel), key=lambda loop: (on_tensor_cores(loop), -len(loop)), default=[])
        if count := on_tensor_cores(main):
            print(f"{name}: {count} of {len(main)}, {count / len(main):.0%}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with zipfile.ZipFile(sys.argv[1]) as jar, tempfile.TemporaryDirectory() as folder:
        entries = [name for name in jar.namelist() if name.endswith(f".{sys.argv[2]}.cubin")]
        if not entries:
            sys.exit(f"{sys.argv[1]} has no machine code for {sys.argv[2]}")
        report(Path(jar.extract(entries[0], folder)))
