"""Running the real command in an empty folder."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "resync"]
GUARDED, SHUFFLE, UNSAFE, BROKEN = (
    (Path(__file__).parent / "command" / f"{name}.cu").read_bytes()
    for name in ("guarded", "shuffle", "unsafe", "broken")
)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    monkeypatch.setenv("TERM", "xterm")
    for name in ("NO_COLOR", "RESYNC_TRACEBACK"):
        monkeypatch.delenv(name, raising=False)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def resync(*arguments, code, stdin=b"", **keywords):
    result = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, timeout=120, **keywords)
    assert b"Traceback" not in result.stderr
    assert result.returncode == code, result.stderr.decode()
    return result


def report(*arguments, code=1):
    return json.loads(resync("check", "--output-format", "json", *arguments, code=code).stdout)


def rules(*arguments):
    return [finding["rule"] for finding in report(*arguments)["findings"]]


def git(*arguments):
    identity = ["-c", "user.name=resync", "-c", "user.email=resync@example.invalid"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def git_apply(patch):
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply", "--whitespace=nowarn"], input=patch, check=True)


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
