"""How soon diagnostics follow a keystroke in a 2,000-line file, as a ratio to `nvcc -cubin` on that file.

The file is the corpus over and over, each copy in a namespace of its own, so nearly every function in it
synchronizes. The kernels that nvcc still builds in their legacy form keep their faults. The others are the migrations.
"""

from __future__ import annotations

import itertools
import json
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).parents[1] / "corpus"
LINES = 2000
ROUNDS = 5
KEYS_PER_ROUND = 4
TARGET = 0.25


class Client:
    def __init__(self, file: Path) -> None:
        command = [str(Path(sysconfig.get_path("scripts")) / "resync"), "server"]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.uri, self.version = file.as_uri(), 0
        self.send("initialize", {"processId": None, "rootUri": file.parent.as_uri(), "capabilities": {}}, id=1)
        self.receive()
        self.send("initialized", {})
        document = {"uri": self.uri, "languageId": "cuda", "version": 0, "text": file.read_text()}
        self.send("textDocument/didOpen", {"textDocument": document})
        self.findings = self.diagnostics()

    def send(self, method: str, params: dict[str, Any], **extra: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **extra}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self) -> Any:
        assert self.server.stdout
        headers = {}
        while line := self.server.stdout.readline().strip():
            name, value = line.split(b": ")
            headers[name] = value
        return json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))

    def diagnostics(self) -> list[str]:
        found = self.receive()["params"]["diagnostics"]
        if unread := [each["message"] for each in found if "code" not in each]:
            sys.exit(f"the server did not analyse the whole file: {unread[0]}")
        return [each["code"] for each in found]

    def seconds_to_diagnose(self, text: str) -> float:
        self.version += 1
        document = {"uri": self.uri, "version": self.version}
        start = time.perf_counter()
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        findings = self.diagnostics()
        seconds = time.perf_counter() - start
        if findings != self.findings:
            sys.exit("a harmless statement changed the findings")
        return seconds


def nvcc(file: Path, folder: Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["nvcc", "-cubin", "-arch=sm_80", "-o", folder / "out.cubin", file], capture_output=True)


def large_file(folder: Path) -> str:
    kernels = [
        (legacy if nvcc(legacy, folder).returncode == 0 else legacy.with_name("expert.cu")).read_text().splitlines()
        for legacy in sorted(CORPUS.glob("*/legacy.cu"))
    ]
    lines = sorted({line for kernel in kernels for line in kernel if line.startswith("#include")})
    for number, kernel in enumerate(itertools.cycle(kernels)):
        if len(lines) >= LINES:
            break
        lines += [f"namespace copy{number} {{", *(line for line in kernel if not line.startswith("#include")), "}"]
    return "\n".join(lines) + "\n"


def typed_in_a_kernel(text: str, key: int) -> str:
    """The server analyses again only what the change can affect. Each key goes to another kernel."""
    bodies = [text.index("{\n", at) + 2 for at in range(len(text)) if text.startswith("__global__", at)]
    at = bodies[key * 7 % len(bodies)]
    return f"{text[:at]}    int typed{key} = {key};\n{text[at:]}"


def typed_at_file_scope(text: str, key: int) -> str:
    """The worst case: a declaration may bear on any function, so the whole file is analysed again."""
    return f"constexpr int TYPED{key} = {key};\n{text}"


def main() -> None:
    if not shutil.which("nvcc"):
        sys.exit("nvcc is not on PATH")
    places = {"in a kernel": typed_in_a_kernel, "at file scope": typed_at_file_scope}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text, file = large_file(folder), folder / "large.cu"
        file.write_text(text)
        client = Client(file)
        compiles = []
        waits: dict[str, list[float]] = {place: [] for place in places}
        with client.server:
            # In turns, so that other load on the machine falls on both alike.
            for _ in range(ROUNDS):
                start = time.perf_counter()
                nvcc(file, folder).check_returncode()
                compiles.append(time.perf_counter() - start)
                for place, typed in places.items():
                    for _ in range(KEYS_PER_ROUND):
                        text = typed(text, client.version)
                        waits[place].append(client.seconds_to_diagnose(text))
    compile_time = statistics.median(compiles)
    print(f"{len(text.splitlines())} lines, {text.count('__global__')} kernels, {len(client.findings)} findings")
    print(f"{'nvcc -cubin':24}{compile_time * 1000:6.0f} ms, median of {len(compiles)}")
    for place, seconds in waits.items():
        wait = statistics.median(seconds)
        print(
            f"{'a change ' + place:24}{wait * 1000:6.0f} ms, median of {len(seconds)}, slowest "
            f"{max(seconds) * 1000:.0f} ms; ratio {wait / compile_time:.2f} (target {TARGET})"
        )


if __name__ == "__main__":
    main()
