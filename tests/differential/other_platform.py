"""Runs generated kernels on another OpenCL platform, to check the reference evaluator.

Usage: other_platform.py FOLDER, after the ignored test of main.rs has filled FOLDER.
"""

import json
import sys
from pathlib import Path

import pyopencl as cl  # type: ignore[import-not-found,import-untyped,unused-ignore]


def agrees(queue: cl.CommandQueue, path: Path) -> bool:
    case = json.loads(path.read_text())
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    cells, results, counters, source = (
        cl.Buffer(queue.context, flags, hostbuf=bytes(data))
        for data in [*case["written"], case["input"]]
    )
    kernel = cl.Program(queue.context, case["source"]).build("-w").generated
    values = [bytes(argument) for argument in case["arguments"]]
    buffers = [cells, cells, results, counters, source]
    kernel(queue, (case["global"],), (case["local"],), *buffers, *values)
    outputs = [bytearray(len(data)) for data in case["expected"]]
    for output, buffer in zip(outputs, [cells, results, counters], strict=True):
        cl.enqueue_copy(queue, output, buffer)
    return [list(output) for output in outputs] == list(case["expected"])


def main() -> int:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    paths = sorted(Path(sys.argv[1]).glob("*.json"))
    differing = [path.stem for path in paths if not agrees(queue, path)]
    print(f"Of {len(paths)} kernels, these differ: {differing}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
