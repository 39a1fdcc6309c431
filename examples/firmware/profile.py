"""Tells whose code fills a firmware's flash.

    profile.py ELF summary|modules|files|functions

Link-time optimisation mixes the crates, so each instruction is traced to its source line. Code that
was inlined from Rust's own library, or from another crate, counts for the file that called it.
"""

import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]

# Thumb instructions take two or four bytes.
STEP = 2


class Origin(NamedTuple):
    """Where some bytes come from, from the coarsest name to the finest."""

    owner: str
    module: str
    file: str
    function: str


def output_of(*command: str, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def sections(elf: str) -> dict[str, range]:
    rows = re.findall(r"^(\.\S+) +(\d+) +(\d+)$", output_of("size", "-A", "-d", elf), re.MULTILINE)
    return {name: range(int(start), int(start) + int(size)) for name, size, start in rows}


def origin(frames: list[tuple[str, str]]) -> Origin:
    """`frames` are a function and its file for each level of inlining, the innermost first."""
    function, outermost_file = frames[-1]
    for _, file in frames:
        path = Path(file).resolve()
        if not path.is_relative_to(ROOT) or not Path(file).is_absolute():
            continue
        file = str(path.relative_to(ROOT))
        if file.startswith("examples/"):
            module = "the application" if "/bin/" in file else "the board"
            return Origin("application", module, file, function)
        crate, _, inside = file.partition("/src/")
        module = inside.split("/")[0].removesuffix(".rs")
        return Origin("bespeak", f"{Path(crate).name}: {module}", file, function)
    if crate_folder := re.search(r"/registry/src/[^/]+/([^/]+)-\d", outermost_file):
        name = crate_folder[1]
        owner = "application" if name.startswith("cortex-m") else "bespeak"
        return Origin(owner, f"the crate {name}", name, function)
    module = "Rust: core::fmt" if "fmt" in function else "Rust: the rest of core, and memcpy"
    return Origin("rust", module, module, function)


def profile(elf: str) -> Counter[Origin]:
    parts = sections(elf)
    addresses = "\n".join(map(hex, parts[".text"][::STEP]))
    options = ["--addresses", "--functions", "--inlines", "--demangle"]
    traces = output_of("addr2line", *options, "--exe", elf, stdin=addresses)
    stacks = Counter(re.split(r"^0x[0-9a-f]+\n", traces, flags=re.MULTILINE)[1:])

    sizes: Counter[Origin] = Counter()
    for stack, count in stacks.items():
        lines = stack.splitlines()
        files = [line.rpartition(":")[0] for line in lines[1::2]]
        sizes[origin(list(zip(lines[::2], files)))] += count * STEP
    sizes[Origin("constants", *["constants"] * 3)] = len(parts[".rodata"]) + len(parts[".data"])
    sizes[Origin("application", *["the vector table"] * 3)] = len(parts[".vector_table"])
    return sizes


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # For `| head`.
    elf, view = sys.argv[1:]
    field = {"summary": "owner", "modules": "module", "files": "file", "functions": "function"}[view]
    totals: Counter[str] = Counter()
    for place, size in profile(elf).items():
        totals[getattr(place, field)] += size
    if view == "summary":
        owners = ["bespeak", "constants", "rust", "application"]
        print(f"flash={totals.total()}", *(f"{owner}={totals[owner]}" for owner in owners))
        return
    for name, size in [("all", totals.total()), *totals.most_common()]:
        print(f"{size:7,}  {name}")


main()
