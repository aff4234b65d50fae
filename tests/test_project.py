"""Config files, compiler flags and the choice of files."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from command_line import git, in_empty_folder, write  # noqa: F401

from resync.embedded import HOST_NAME
from resync.project import ConfigError, Options, Workspace
from resync.project.discovery import SOURCE_SUFFIX
from resync.source import Flags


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
    assert [(each.builds[0].arch, each.style) for each in found] == [(80, "guarded"), (90, "plain"), (80, "guarded")]


def test_a_named_config_serves_every_file_and_isolation_serves_none():
    write("resync.toml", "arch = 80"), write("ci/strict.toml", 'arch = 90\ninclude-dirs = ["../lib"]')
    flags = settings(config=Path("ci/strict.toml")).policy.builds[0]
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
    assert found.policy.builds[0].defines == ("A=2", "B=1") and not found.unsafe_fixes
    assert [folder.name for folder in found.policy.builds[0].include_dirs] == ["near", "far"]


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
        ("-Ia -I b -I=c -isystem d -isystem=e --include-path f,g", "abcdefg", (), None),
        ("-DA -D B=2,C=3 --define-macro=D -UA -DF(x,y)=x", "", ("B=2", "C=3", "D", "F(x,y)=x"), None),
        ("-gencode arch=compute_90a,code=sm_90a --generate-code=arch=compute_80,code=[sm_80]", "", (), 90),
        ("--cuda-gpu-arch=sm_120 -Xcompiler -Ih,-DH -Xptxas -Iv --use_fast_math", "h", ("H",), 120),
        ("-arch native", "", (), None),
    ],
)
def test_compiler_flags(flags, folders, defines, arch):
    expected = (tuple(Path(folder).resolve() for folder in folders), defines, arch)
    assert settings(compiler_flags=flags.split()).policy.builds[0][:3] == expected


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
    assert settings().policy.builds[0].arch == 86


def test_a_header_borrows_the_flags_of_a_neighbour():
    compile_commands({f"{name}.cu": {"arguments": ["nvcc", f"-D{name[-1]}"]} for name in ("a/x", "a/y", "b/z")})
    found = [settings(path).policy.builds[0].defines for path in ("a/y.cuh", "a/other.h", "b/deep/other.h")]
    assert found == [("y",), ("x",), ("z",)]


def test_each_entry_and_each_of_its_targets_is_a_build():
    both = "-gencode arch=compute_80,code=sm_86 -gencode arch=compute_90a,code=sm_90a -arch=sm_35"
    commands = [f"nvcc -DN=1 {both}", "nvcc -DN=2 -UTRACE", "nvcc -DN=2 -UTRACE -O3"]
    write("commands.json", json.dumps([{"directory": ".", "file": "k.cu", "command": each} for each in commands]))
    assert settings(compile_commands=Path("commands.json")).policy.builds == (
        Flags(defines=("N=1",), arch=90, arch_suffix="a"),
        Flags(defines=("N=1",), arch=80),
        Flags(defines=("N=2",), undefines=("TRACE",)),
    )
    assert [each.arch for each in settings(compile_commands=Path("commands.json"), arch=86).policy.builds] == [86, 86]


def test_the_standard_forced_includes_and_a_virtual_target():
    write("first.h", "")
    flags = "-std=c++2a -include first.h --pre-include=cuda.h -arch=compute_70 -code=sm_80,sm_90"
    expected = Flags(arch=70, forced_includes=(str(Path("first.h").resolve()), "cuda.h"), standard=20)
    assert settings(compiler_flags=flags.split()).policy.builds == (expected,)


def test_a_macro_is_ruled_out_until_a_later_layer_defines_it():
    write("resync.toml", 'defines = ["A=1"]\nundefines = ["B", "C"]')
    assert settings(undefines=["A"], defines=["B"]).policy.builds == (Flags(defines=("B",), undefines=("A", "C")),)


@pytest.mark.parametrize("folder", ["C:\\My Work\\build", "c:/My Work/build"])
def test_a_database_that_was_written_on_windows(folder):
    write("build/includes.rsp", '-I..\\lib -I"C:\\My Work\\my headers"')
    command = r'"C:\CUDA Toolkit\nvcc.exe" -DNAME=\"a\" --options-file .\includes.rsp -c ..\src\k.cu'
    entries = [{"directory": folder, "file": "C:\\My Work\\src\\k.cu", "command": command}]
    write("build/compile_commands.json", json.dumps([*entries, {**entries[0], "file": "a.cu", "command": "nvcc"}]))
    expected = Flags((Path("lib").resolve(), Path("my headers").resolve()), ('NAME="a"',))
    assert settings("src/k.cu", compile_commands=Path("build")).policy.builds == (expected,)


def test_empty_arguments_are_passed_over():
    compile_commands({"k.cu": {"arguments": ["nvcc", "", "-Xcompiler", "", "-I", "", "-Xptxas=", "-DN"]}})
    assert settings().policy.builds == (Flags(defines=("N",)),)


def test_a_legacy_build_does_not_set_the_target():
    compile_commands({"k.cu": {"command": "nvcc -arch=sm_35 -c ../k.cu"}})
    assert settings().policy.builds[0].arch is None and settings(arch="sm_35").policy.builds[0].arch == 35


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
    git("init")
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


@pytest.mark.parametrize("is_checkout", [True, False])
@pytest.mark.parametrize("patterns", ["*\n!*/\n!k.cu\n", "src/**\n!src/k.cu\n"])
def test_an_allow_list_keeps_its_files(patterns, is_checkout):
    if is_checkout:
        git("init")
    write(".gitignore", patterns), touch("src/k.cu", "src/other.cu")
    assert discovered(".") == {"src/k.cu"}


def test_tracked_files_and_inner_checkouts_are_taken_and_deleted_files_are_not():
    touch("kept.cu", "gone.cu", "module/k.cu", "clone/k.cu"), write(".gitignore", "kept.cu")
    git("init"), git("init", "module"), git("-C", "module", "commit", "--allow-empty", "-m", "First")
    git("add", "--force", "kept.cu", "gone.cu", "module"), git("init", "clone")
    Path("gone.cu").unlink()
    assert discovered(".") == {"kept.cu", "module/k.cu", "clone/k.cu"}


def test_the_project_is_the_checkout_or_the_configs_folder_or_the_paths():
    def evidence():
        inputs = Workspace(Options(exclude=["old.cu"])).inputs(
            [Path("a/b/k.cu").resolve()], {}, [Path("a/b").resolve()]
        )
        return {file.relative_to(Path.cwd()).as_posix() for file in inputs.evidence}

    touch("a/b/k.cu", "a/b/old.cu", "a/near.h", "far.cu", "notes.txt")
    assert evidence() == {"a/b/k.cu", "a/b/old.cu"}
    write("a/resync.toml", "")
    assert evidence() == {"a/b/k.cu", "a/b/old.cu", "a/near.h"}
    git("init")
    assert evidence() == {"a/b/k.cu", "a/b/old.cu", "a/near.h", "far.cu"}


def test_whatever_is_named_is_taken():
    git("init")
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
    assert (
        f"{SOURCE_SUFFIX.pattern}$|{HOST_NAME.pattern}"
        in (Path(__file__).parents[1] / ".pre-commit-hooks.yaml").read_text()
    )
