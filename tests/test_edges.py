"""Streams that fail, processes that are killed, and clients that speak out of turn."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from command_line import COMMAND, GUARDED, in_empty_folder, write  # noqa: F401

from resync.patch import write_files


@pytest.mark.parametrize(
    "script, code",
    [
        ('trap "" XFSZ; ulimit -f 1; PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1 "$@" fix - < k.cu > out.cu', 2),
        ('"$@" check k.cu > /dev/full', 2),
        ('"$@" --help > /dev/full', 2),
        ('"$@" diff k.cu >&-', 2),
        ('"$@" check k.cu 2>&-', 1),
        ('"$@" check absent.cu 2> /dev/full', 2),
    ],
)
def test_a_stream_that_fails(script, code):
    write("k.cu", GUARDED + b"// more\n" * 400)
    result = subprocess.run(["bash", "-c", script, "-", *COMMAND], capture_output=True)
    assert result.returncode == code and not re.search(b"Traceback|internal error|Exception", result.stderr)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_pipe_that_nobody_reads(stream):
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, stream: writer}
    result = subprocess.run([*COMMAND, "check", write("k.cu", GUARDED)], **streams)
    os.close(writer)
    assert (result.returncode, result.stderr or b"") == (141, b"")


def test_workers_and_their_own_workers_end_with_their_parent():
    program = """if True:
        import signal
        from resync.engine import Inputs, workers
        def spread(work, count):
            list(workers.map_in_order(work, [10**6] * count, int, Inputs([], {}.get, jobs=2)))
        def wait(size):
            print(flush=True), signal.pause()
        spread(lambda size: spread(wait, 1), 2)
    """
    process = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, start_new_session=True)
    try:
        assert process.stdout.read(2) == b"\n\n"
        process.kill()
        assert process.communicate(timeout=60)[0] == b""
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("may_copy", [True, False])
def test_a_rewrite_keeps_the_group_and_extended_attributes(may_copy, monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    file = write("k.cu", b"old")
    group = 4321 if os.geteuid() == 0 else max([os.getegid(), *os.getgroups()])
    os.chown(file, -1, group)
    with suppress(OSError):  # not every file system has them
        os.setxattr(file, "user.origin", b"kept")
    before = {name: os.getxattr(file, name) for name in os.listxattr(file)}
    if not may_copy:
        monkeypatch.setattr(os, "chown", refuse), monkeypatch.setattr(os, "setxattr", refuse)
    write_files({file: (b"old", b"new")})
    assert (file.read_bytes(), file.stat().st_gid) == (b"new", group)
    assert {name: os.getxattr(file, name) for name in os.listxattr(file)} == before


def test_every_module_imports_without_what_windows_lacks():
    program = """if True:
        import asyncio, importlib, os, pkgutil, signal, sys, resync
        del signal.SIGHUP, signal.SIGKILL, signal.SIGPIPE, os.fork, os.killpg, os.chown, os.listxattr
        sys.modules.update(dict.fromkeys(["fcntl", "resource", "termios", "pwd", "grp"]))
        for module in pkgutil.walk_packages(resync.__path__, "resync."):
            if module.name != "resync.__main__":
                importlib.import_module(module.name)
    """
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    "methods, errors, code",
    [
        ("shutdown initialize initialize shutdown shutdown exit", [-32002, None, -32600, None, -32600], 0),
        ("initialize exit", [None], 1),
    ],
)
def test_the_servers_life_cycle(methods, errors, code):
    stream = b""
    for number, method in enumerate(methods.split()):
        message = {"jsonrpc": "2.0", "method": method} | ({} if method == "exit" else {"id": number})
        body = json.dumps(message | ({"params": {"capabilities": {}}} if method == "initialize" else {})).encode()
        stream += b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
    result = subprocess.run([*COMMAND, "server"], input=stream, capture_output=True, timeout=60)
    answers = [json.loads(each) for each in re.split(rb"Content-Length: .*?\r\n\r\n", result.stdout, flags=re.S)[1:]]
    assert [each.get("error", {}).get("code") for each in sorted(answers, key=lambda each: each["id"])] == errors
    assert result.returncode == code
