"""Config files, compiler flags and the choice of files."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from command_line import in_empty_folder, write  # noqa: F401

from resync.project import ConfigError, Options, Workspace
from resync.project.discovery import SOURCE_SUFFIX


def settings(path="k.cu", **options):
    return Workspace(Options(**options)).settings(Path(path))


def discovered(*paths, **options):
    return {file.relative_to(Path.cwd()).as_posix() for file in Workspace(Options(**options)).discover(paths)}


def touch(*names):
    for name in names:
        write(name, b"")


def test_each_file_takes_the_nearest_config():
    write("resync.toml", 'arch = "sm_80"\nstyle = "guarded"')
    write("pyproject.toml", '[tool.resync]\narch = "sm_86"')
    write("new/pyproject.toml", "[tool.resync]\narch = 90")
    write("tools/pyproject.toml", '[project]\ndependencies = ["resync-cuda"]')
    found = [settings(path).policy for path in ("k.cu", "new/deep/k.cu", "tools/k.cu")]
    assert [(each.flags.arch, each.style) for each in found] == [(80, "guarded"), (90, "plain"), (80, "guarded")]


def test_a_named_config_serves_every_file_and_isolation_serves_none():
    write("resync.toml", "arch = 80"), write("ci/strict.toml", 'arch = 90\ninclude-dirs = ["../lib"]')
    flags = settings(config=Path("ci/strict.toml")).policy.flags
    assert (flags.arch, flags.include_dirs) == (90, (Path("lib").resolve(),))
    assert settings(isolated=True).config is None


def test_a_config_saved_on_windows():
    write("resync.toml", b"\xef\xbb\xbfunsafe-fixes = true\r\njobs = 3\r\n")
    assert (settings().unsafe_fixes, settings().jobs) == (True, 3)


def test_the_command_line_outranks_the_config():
    write(
        "resync.toml", 'ignore = ["wrong-mask"]\ndefines = ["A=1", "B=1"]\ninclude-dirs = ["far"]\nunsafe-fixes = true'
    )
    found = settings(select=["wrong-mask"], defines=["A=2"], include_dirs=[Path("near")], unsafe_fixes=False)
    assert found.policy.enables("wrong-mask") and not found.policy.enables("paired-barriers")
    assert found.policy.flags.defines == ("A=2", "B=1") and not found.unsafe_fixes
    assert [folder.name for folder in found.policy.flags.include_dirs] == ["near", "far"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("ignor = []", "unknown setting `ignor`; did you mean `ignore`?"),
        ("unsafe_fixes = true", "did you mean `unsafe-fixes`?"),
        ('select = ["wrong-masks"]', "unknown rule `wrong-masks`; did you mean `wrong-mask`?"),
        ('exclude = "build"', "`exclude` must be a list of strings"),
        ('arch = "volta"', "`arch` must be"),
        ("jobs = true", "`jobs` must be"),
        ("[launch]", "[[launch]]"),
        ("select = [", "not valid TOML"),
    ],
)
def test_a_bad_config_is_named_with_its_fault(text, message):
    write("resync.toml", text)
    with pytest.raises(ConfigError, match=r"resync\.toml.*" + re.escape(message)):
        settings()


@pytest.mark.parametrize(
    "flags, folders, defines, arch",
    [
        ("-Ia -I b -I=c -isystem d -isystem=e --include-path f,g", "abcdefg", (), 75),
        ("-DA -D B=2,C=3 --define-macro=D -UA -DF(x,y)=x", "", ("B=2", "C=3", "D", "F(x,y)=x"), 75),
        ("-gencode arch=compute_90a,code=sm_90a --generate-code=arch=compute_80,code=[sm_80]", "", (), 90),
        ("--cuda-gpu-arch=sm_120 -Xcompiler -Ihost -Xptxas -v --use_fast_math", "", (), 120),
        ("-arch native", "", (), 75),
    ],
)
def test_compiler_flags(flags, folders, defines, arch):
    expected = (tuple(Path(folder).resolve() for folder in folders), defines, arch)
    assert settings(compiler_flags=flags.split()).policy.flags == expected


def compile_commands(commands):
    entries = [
        {"directory": str(Path("build").resolve()), "file": f"../{file}", **rest} for file, rest in commands.items()
    ]
    write("build/compile_commands.json", json.dumps(entries))
    write("resync.toml", 'compile-commands = "build"')


def test_a_cmake_database_with_an_options_file():
    write("build/includes.rsp", '-I"../my headers"\n')
    command = "nvcc -forward-unknown-to-host-compiler -DN=4 --options-file includes.rsp -std=c++17 -O3 -arch=sm_86"
    compile_commands({"k.cu": {"command": command + " -x cu -c ../k.cu -o k.o"}})
    assert settings().compiler_flags == (f"-I{Path('my headers').resolve()}", "-DN=4", "-std=c++17")
    assert settings().policy.flags.arch == 86


def test_a_header_borrows_the_flags_of_a_neighbour():
    compile_commands({f"{name}.cu": {"arguments": ["nvcc", f"-D{name[-1]}"]} for name in ("a/x", "a/y", "b/z")})
    found = [settings(path).policy.flags.defines for path in ("a/y.cuh", "a/other.h", "b/deep/other.h")]
    assert found == [("y",), ("x",), ("z",)]


def test_a_legacy_build_does_not_set_the_target():
    compile_commands({"k.cu": {"command": "nvcc -arch=sm_35 -c ../k.cu"}})
    assert settings().policy.flags.arch == 75 and settings(arch="sm_35").policy.flags.arch == 35


@pytest.mark.parametrize(
    "text, message",
    [
        ("[", "not valid JSON"),
        ("{}", "must hold a list"),
        ('[{"file": "k.cu"}]', "entry 1 needs"),
        ('[{"directory": ".", "file": "k.cu", "command": ""}]', "entry 1 needs"),
        ('[{"directory": ".", "file": "k.cu", "command": "nvcc \'"}]', "No closing quotation"),
        ('[{"directory": ".", "file": "k.cu", "command": "nvcc @loop.rsp"}]', "nest more than"),
    ],
)
def test_a_bad_database_is_named_with_its_fault(text, message):
    write("commands.json", text), write("loop.rsp", "@loop.rsp")
    with pytest.raises(ConfigError, match=rf"commands\.json.*{message}"):
        settings(compile_commands=Path("commands.json"))


def test_a_folder_gives_the_files_that_git_would_add():
    subprocess.run(["git", "init", "-q"], check=True)
    write(
        ".gitignore", b"\xef\xbb\xbfbuild/\r\n*.gen.cu\n!keep.gen.cu\n/top.cu\n# caf\xe9\nodd\\\n!\nout/*\n!out/in/\n"
    )
    write("src/.gitignore", "local.cu\n!also.gen.cu\n")
    write(".git/info/exclude", "mine.cu"), write(".config/git/ignore", "scratch.cu")
    names = "k top mine scratch local a.gen keep.gen also.gen build/k build/keep.gen out/k out/in/k out/up/k"
    touch(*(f"{folder}{name}.cu" for folder in ("", "src/") for name in names.split()))
    listed = subprocess.check_output(["git", "ls-files", "--others", "--exclude-standard", "*.cu"], text=True).split()
    assert discovered(".") == set(listed)
    assert discovered("src") == {name for name in listed if name.startswith("src/")}


def test_whatever_is_named_is_taken():
    subprocess.run(["git", "init", "-q"], check=True)
    write(".gitignore", "build/"), write("resync.toml", 'exclude = ["vendor"]')
    touch("build/deep/k.cu", "vendor/k.cu", "k.txt", "k.CU", "k.cpp", "k.inl")
    assert discovered(".") == {"k.CU", "k.cpp", "k.inl"}
    assert discovered("build", "vendor", "k.txt") == {"build/deep/k.cu", "vendor/k.cu", "k.txt"}


def test_include_and_exclude():
    write("resync.toml", 'include = ["*.cu", "*.kernel"]\nexclude = ["/old", "*_test.cu"]')
    touch("a.cu", "a.h", "a.kernel", "a_test.cu", "old/a.cu", "src/old/a.cu")
    assert discovered(".") == {"a.cu", "a.kernel", "src/old/a.cu"}
    assert discovered(".", include=["*.h", "*.cu"], exclude=["src"]) == {"a.cu", "a.h"}


def test_links_are_followed_only_when_named():
    touch("outside/k.cu", "src/k.cu")
    Path("src/link.cu").symlink_to("../outside/k.cu"), Path("src/loop").symlink_to(".")
    assert discovered("src") == {"src/k.cu"}
    assert discovered("src/link.cu", "outside") == {"outside/k.cu"}


def test_the_hooks_run_on_the_files_that_a_folder_gives():
    assert SOURCE_SUFFIX.pattern in (Path(__file__).parents[1] / ".pre-commit-hooks.yaml").read_text()
