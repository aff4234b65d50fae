"""The shipped Neovim config in a real Neovim: a quick fix must save the bytes that `resync fix` writes."""

import os
import shutil
import subprocess
from codecs import BOM_UTF8
from pathlib import Path

import pytest
from lsp_editor import SAMPLES, SCRIPTS, fixed_by_command, sample

pytestmark = pytest.mark.skipif(not shutil.which("nvim"), reason="Neovim is not on PATH")

CONFIG = Path(__file__).parents[1] / "editors/neovim/resync.lua"
CLANGD = 'lua vim.lsp.config("clangd", { cmd = { "clangd" }, filetypes = { "cuda" } }) vim.lsp.enable("clangd")'
BARRIER, SHUFFLE = sample("two_faults.cu").split("\n\n")
PROJECTS = {
    "emoji": {"k.cu": SHUFFLE.encode()},
    "latin_1": {"k.cu": (BARRIER.replace("in[i];", "in[i]; // gardé") + "\n").encode("latin-1")},
    "closed_header_with_bom_and_crlf": {
        "k.cu": sample("ring.cu").encode(),
        "ring.cuh": BOM_UTF8 + sample("ring.cuh").replace("\n", "\r\n").encode(),
    },
}


def fixed_in_neovim(folder, files, *other_servers):
    (folder / ".git").mkdir(parents=True)
    for name, data in files.items():
        (folder / name).write_bytes(data)
    state = dict.fromkeys(["XDG_STATE_HOME", "XDG_CACHE_HOME"], str(folder / ".git"))
    environment = {**os.environ, **state, "PATH": SCRIPTS + os.pathsep + os.environ["PATH"]}
    configs = [argument for server in other_servers for argument in ("--cmd", server)]
    script = ["-l", SAMPLES / "quick_fix.lua", "k.cu", str(1 + len(other_servers))]
    command = ["nvim", "--clean", "--headless", "-u", CONFIG, *configs, *script]
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, timeout=120)
    assert result.returncode == 0, result.stderr
    return {name: (folder / name).read_bytes() for name in files}


@pytest.mark.parametrize("project", PROJECTS)
def test_a_quick_fix_equals_the_command(tmp_path, project):
    files = PROJECTS[project]
    assert fixed_in_neovim(tmp_path / "editor", files) == fixed_by_command(tmp_path / "command", files)


@pytest.mark.skipif(not shutil.which("clangd"), reason="clangd is not on PATH")
def test_beside_clangd(tmp_path):
    files = PROJECTS["emoji"]
    assert fixed_in_neovim(tmp_path / "editor", files, CLANGD) == fixed_by_command(tmp_path / "command", files)
