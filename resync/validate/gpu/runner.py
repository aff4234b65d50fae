"""Launches a built kernel through the CUDA driver. A script of its own, which needs only the standard library.

    runner.py device
    runner.py run  FOLDER LIMIT REPEATS PROGRAM     writes FOLDER/PROGRAM.output0 and so on
    runner.py time FOLDER LIMIT REPEATS PROGRAM...  prints the median microseconds of each

A failure is one line on standard error that starts with its kind.
"""

from __future__ import annotations

import ctypes
import json
import os
import signal
import statistics
import sys
import time
from ctypes import byref, c_char_p, c_float, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import Any, NoReturn

SET_PARENT_DEATH_SIGNAL = 1
NOT_READY = 600
KERNEL_ERRORS = {700: "memory", 702: "hang", 710: "memory", **dict.fromkeys(range(714, 720), "memory"), 715: "sync"}
MAJOR, MINOR, MAX_DYNAMIC_SHARED = 75, 76, 8
BALLAST_BYTES = 1 << 27
TIMING_SECONDS = 2.0


def fail(kind: str, message: str) -> NoReturn:
    print(kind, message, file=sys.stderr, flush=True)
    os._exit(1)  # a tidy exit would wait for a hung kernel


class Driver:
    def __init__(self) -> None:
        try:
            self.library = ctypes.CDLL("libcuda.so.1")
        except OSError:
            fail("unavailable", "there is no CUDA driver")
        self.call("cuInit", 0)

    def call(self, function: str, *arguments: object) -> None:
        self.check(getattr(self.library, function)(*arguments), function)

    def check(self, status: int, function: str) -> None:
        if status:
            text = c_char_p()
            self.library.cuGetErrorString(status, byref(text))
            message = (text.value or b"error %d" % status).decode()
            if status in KERNEL_ERRORS:
                fail(KERNEL_ERRORS[status], message)
            fail("unavailable", f"{function}: {message}")

    def create(self, function: str, *arguments: object) -> c_void_p:
        handle = c_void_p()
        self.call(function, byref(handle), *arguments)
        return handle

    def upload(self, data: bytes, to: c_void_p | None = None) -> c_void_p:
        address = to or self.create("cuMemAlloc_v2", c_size_t(len(data)))
        self.call("cuMemcpyHtoD_v2", address, data, c_size_t(len(data)))
        return address

    def wait(self, limit: float) -> None:
        deadline = time.monotonic() + limit
        while (status := self.library.cuStreamQuery(None)) == NOT_READY:
            if time.monotonic() > deadline:
                fail("hang", f"it did not finish in {limit:.3g} s")
            time.sleep(0.0005)
        self.check(status, "the kernel")


class Launcher:
    """Every program gets the same buffers, so that none gains from where its memory lies."""

    def __init__(self, driver: Driver, folder: Path) -> None:
        self.driver, self.folder = driver, folder
        self.setup = json.loads((folder / "setup.json").read_bytes())
        self.regions: list[dict[str, Any]] = self.setup["regions"]
        with open(folder / "input", "rb") as file:
            for region in self.regions:
                data = bytearray(file.read(region["size"]))
                for offset, target in region["pointers"]:
                    data[offset : offset + 8] = bytes(self.regions[target]["address"])
                region["data"] = bytes(data)
                region["pristine"] = driver.upload(region["data"])
                region["address"] = driver.upload(region["data"])
        values = [region["data"] for region in self.regions if region["kind"] == "parameter"]
        self.parameters = (c_char_p * len(values))(*values)

    def load(self, program: str) -> tuple[c_void_p, list[c_void_p]]:
        """The kernel, and the address of each region for it."""
        driver, module = self.driver, c_void_p()
        symbols = json.loads((self.folder / f"{program}.json").read_bytes())
        # The driver compiles the PTX where there is no cubin for this card.
        if driver.library.cuModuleLoad(byref(module), os.fsencode(self.folder / f"{program}.cubin")):
            module = driver.create("cuModuleLoadData", (self.folder / f"{program}.ptx").read_bytes())
        kernel = driver.create("cuModuleGetFunction", module, symbols["kernel"].encode())
        driver.call("cuFuncSetAttribute", kernel, MAX_DYNAMIC_SHARED, self.setup["shared_bytes"])
        addresses = []
        for region in self.regions:
            symbol = symbols["globals"].get(region["name"]) if region["kind"] == "global" else None
            found = symbol and driver.create("cuModuleGetGlobal_v2", None, module, symbol.encode())
            addresses.append(found or region["address"])
        return kernel, addresses

    def reset(self, addresses: list[c_void_p]) -> None:
        for region, address in zip(self.regions, addresses, strict=True):
            self.driver.call("cuMemcpyDtoDAsync_v2", address, region["pristine"], c_size_t(region["size"]), None)

    def launch(self, kernel: c_void_p) -> None:
        shape = [*self.setup["grid"], *self.setup["block"], self.setup["shared_bytes"]]
        self.driver.call("cuLaunchKernel", kernel, *shape, None, self.parameters, None)

    def run(self, program: str, repeats: int, limit: float) -> None:
        for repeat in range(repeats):
            kernel, addresses = self.load(program)  # anew, to reset its variables
            self.reset(addresses)
            began = time.monotonic()
            self.launch(kernel)
            self.driver.wait(limit)
            print("seconds", time.monotonic() - began, file=sys.stderr)
            with open(self.folder / f"{program}.output{repeat}", "wb") as file:
                for region, address in zip(self.regions, addresses, strict=True):
                    data = ctypes.create_string_buffer(region["size"])
                    self.driver.call("cuMemcpyDtoH_v2", data, address, c_size_t(region["size"]))
                    file.write(data.raw)

    def time(self, programs: list[str], repeats: int, limit: float) -> list[float]:
        """The programs take turns, so that a change of clock speed touches all alike."""
        driver, loaded = self.driver, [self.load(program) for program in programs]
        ballast = driver.create("cuMemAlloc_v2", c_size_t(BALLAST_BYTES))
        start, stop = driver.create("cuEventCreate", 0), driver.create("cuEventCreate", 0)
        samples: list[list[float]] = [[] for _ in programs]
        deadline = time.monotonic() + TIMING_SECONDS
        for repeat in range(repeats + 1):
            for turn in range(len(programs)):
                index = (turn + repeat) % len(programs)
                kernel, addresses = loaded[index]
                self.reset(addresses)
                # This empties the cache, and keeps the GPU busy until the launch and both events are queued.
                for _ in range(3):
                    driver.call("cuMemsetD8Async", ballast, 0, c_size_t(BALLAST_BYTES), None)
                driver.call("cuEventRecord", start, None)
                self.launch(kernel)
                driver.call("cuEventRecord", stop, None)
                driver.wait(limit)
                milliseconds = c_float()
                driver.call("cuEventElapsedTime", byref(milliseconds), start, stop)
                samples[index].append(1000 * milliseconds.value)
            if repeat >= 3 and time.monotonic() > deadline:
                break
        return [statistics.median(times[1:]) for times in samples]


def main(command: str, *arguments: str) -> None:
    ctypes.CDLL(None).prctl(SET_PARENT_DEATH_SIGNAL, signal.SIGKILL)  # a hung kernel must not outlive resync
    driver = Driver()
    if command == "device":
        name, major, minor = ctypes.create_string_buffer(256), c_int(), c_int()
        driver.call("cuDeviceGetName", name, len(name), 0)
        driver.call("cuDeviceGetAttribute", byref(major), MAJOR, 0)
        driver.call("cuDeviceGetAttribute", byref(minor), MINOR, 0)
        print(f"{major.value}{minor.value}", name.value.decode())
        return
    folder, limit, repeats, *programs = arguments
    driver.call("cuCtxSetCurrent", driver.create("cuDevicePrimaryCtxRetain", 0))
    launcher = Launcher(driver, Path(folder))
    if command == "run":
        launcher.run(programs[0], int(repeats), float(limit))
    else:
        print(json.dumps(launcher.time(programs, int(repeats), float(limit))))


if __name__ == "__main__":
    main(*sys.argv[1:])
