"""CUDA in strings, notebooks and templates."""

import ast
import json
import random
import re
import string
from pathlib import Path

import pytest
from command_line import GUARDED, SHUFFLE, in_empty_folder, resync, write  # noqa: F401
from random_programs import FAMILIES, random_case

from resync import api
from resync.embedded.python import parses

GUARDED, SHUFFLE = GUARDED.decode(), SHUFFLE.decode()


def check(**options):
    return api.check(["."], api.Options(jobs=1, **options))


def review(name, text):
    return api.check(options=api.Options(isolated=True, jobs=1), sources={name: text.encode()})


def fixed(name, text):
    (new,) = review(name, text).plan().contents().values()
    return new.decode()


def kernel(body):
    return (
        f"__global__ void k(int* p, int n) {{\n    int v = p[threadIdx.x];\n    {body}\n    p[threadIdx.x] = v;\n}}\n"
    )


def test_a_finding_points_into_the_host():
    checked = review("k.py", f'import cupy\n\nK = cupy.RawKernel("""\n{SHUFFLE}""", "total")\nB = {GUARDED!r}\n')
    places = [(checked.locate(each.span).path, checked.locate(each.span).line) for each in checked.findings]
    assert places == [("k.py", 4 + SHUFFLE[: SHUFFLE.index("__shfl")].count("\n")), ("k.py", 5 + SHUFFLE.count("\n"))]
    data = checked.session.source(Path("k.py").resolve()).data
    assert [data[each.span.start :][:6] for each in checked.findings] == [b"__shfl", b"__sync"]


@pytest.mark.parametrize(
    "name, text",
    [
        ("k.py", f'"""For example:\n\n{GUARDED}"""\n'),
        ("k.py", 'NAMES = {"__shfl": "shuffle", "__syncthreads()": "barrier"}\n'),
        ("k.py", 'raise Error("you must first call __syncthreads(); see the manual")\n'),
        ("k.py", 'assert "__syncthreads();" in code\n'),
        ("k.py", f'PROMPT = """Please find the bug in this kernel:\n{GUARDED}"""\n'),
        ("k.py", "def broken(:\n    '''"),
        ("k.cu", '__global__ void k() { asm("bar.sync 0;"); printf("past __syncthreads()\\n"); }\n'),
        ("k.ipynb", json.dumps({"cells": [{"cell_type": "markdown", "source": f"%%cuda\n{GUARDED}"}]})),
    ],
)
def test_prose_is_left_alone(name, text):
    checked = review(name, text)
    assert not checked.findings and not checked.skipped


@pytest.mark.parametrize(
    "name, text, reason",
    [
        ("k.py", 'code += "if (i < n) { __syncthreads();"\n', "only a part of a function"),
        ("k.py", "K = ElementwiseKernel('T x', 'T y', 'y = __shfl(x, 0);')\n", "only a part of a function"),
        (
            "k.py",
            f"S = Template({kernel('v = __shfl_${way}(v, 1);')!r})\n",
            "a hole decides how this call synchronizes",
        ),
        ("k.py", f"\n\nS = Template('''{kernel('v = __shfl(v $op 1, 0);')}''')\n", "line 5 does not parse"),
        ("k.py", f'S = """{GUARDED}', "not valid Python"),
        ("k.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": GUARDED}]})[:-1], "not valid JSON"),
        ("k.cu.jinja", kernel("{% if wait %}__syncthreads();{% endif %}"), "a hole decides"),
    ],
)
def test_what_cannot_be_read_is_skipped(name, text, reason):
    checked = review(name, text)
    assert [reason in each.reason for each in checked.skipped] == [True] and not checked.findings


def test_a_name_that_a_host_puts_together_is_no_call():
    assert not review("k.py", "name = '__shfl_' + way + '_sync'\n").skipped


def test_a_hole_in_a_guard_may_admit_any_lanes():
    new = fixed("k.py", f"S = Template('''{kernel('if ($guard) v = __ballot(v);')}''')\n")
    assert re.search(r"(\w+) = __ballot_sync\(0xffffffffu, .*__ballot_sync\(\1, v\)", new, re.S) and "$guard" in new


@pytest.mark.parametrize(
    "body, obstacle",
    [
        ("${early}\n    v = __ballot(v);", "`${early}` may stand for any statements"),
        ("if (v) {\n ${load};\n __syncthreads();\n v = 1;\n }", "`${load}` may stand for any statements"),
        ("{% for i in x %}\n if (v) v = __ballot(v);\n {% endfor %}", "may repeat or drop"),
        ("{% if a %}\n ${early}\n {% endif %}\n v = __ballot(v);", "`${early}` may stand for any statements"),
        ("__shared__ int s[256];\n s[threadIdx.x] ${op}= __ballot(v);", "`${op}` may stand for any operator"),
        ("v = __ballot(v);\n    ${store}\n", None),
        ("{% for i in x %}\n v += __shfl_xor(v, {{ i }});\n {% endfor %}", None),
        ("${T} w = (${T}) ${zero};\n    v = __ballot(w);", None),
    ],
)
def test_a_fix_is_held_back_where_a_template_adds_statements(body, obstacle):
    checked = review("k.cu.in", kernel(body))
    (finding,) = checked.findings
    assert finding.fix.applicability == ("unsafe" if obstacle else "safe") and (obstacle or "") in (
        finding.obstacle or ""
    )
    assert len(checked.plan().fixed) == (not obstacle)


def test_a_fix_that_a_string_cannot_hold_is_not_offered():
    one_line = " ".join(re.sub("//.*", "", GUARDED).split())
    checked = review("k.py", f'S = r"{one_line}"\nT = r"""{SHUFFLE}"""\n')
    assert [each.fix and each.fix.applicability for each in checked.findings] == [None, "safe"]
    assert "cannot be written inside this string" in checked.findings[0].obstacle and len(checked.plan().fixed) == 1


HELPER = "__device__ int count(int v) { return __popc(__ballot(v)); }\n"


def test_a_preamble_is_repaired_with_the_kernels_that_use_it():
    caller, scope = kernel("if (threadIdx.x < n) v = count(v);"), {}
    exec(fixed("k.py", f'HEAD = """{HELPER}"""\nSOURCE = HEAD + """{caller}"""\n'), scope)
    assert scope["SOURCE"] == fixed("k.cu", HELPER + caller)


def test_a_helper_that_a_fragment_calls_has_no_safe_fix():
    (finding,) = review("k.py", f"K = ElementwiseKernel('if (x) y = count(x);', preamble={HELPER!r})\n").findings
    assert finding.fix.applicability == "unsafe" and "may call `count`" in finding.obstacle


def test_a_helper_that_another_module_calls_has_no_safe_fix():
    write("head.py", f"HEAD = {HELPER!r}\n"), write("stats.py", "n = count(rows); m = {}\n")
    assert [each.fix.applicability for each in check().findings] == ["safe"]
    write("user.py", f"from head import HEAD\nSOURCE = HEAD + {kernel('if (v) v = count(v);')!r}\n")
    assert [(each.fix.applicability, "user.py" in each.obstacle) for each in check().findings] == [("unsafe", True)]


def test_source_that_a_cpp_function_puts_together():
    def host(code):
        text = code.replace("LIMIT", ')" + std::to_string(n) + R"(')
        return f'std::string source(int n) {{\n    return R"(\n#if 1\n{text}#endif)";\n}}\n'

    code = kernel("if (threadIdx.x < LIMIT) v = __ballot(v);").replace("void k", "void __launch_bounds__(64) k")
    assert fixed("k.cpp", host(code)) == host(fixed("k.cu", code)) and not review("k.cpp", host(code)).skipped


def test_damaged_hosts_are_never_a_crash_and_never_made_worse(random_seed):
    chance = random.Random(random_seed)
    for wrap in WRAPPINGS.values():
        name, text = wrap(SHUFFLE.replace("16", "UPPER_BOUND_N") + GUARDED)
        for _ in range(2):
            at = chance.randrange(len(text))
            debris = chance.choice([*"\"'\\{}%$#\n()é", '"""', "{% if x %}", "\\u", "\\N", 'R"(', ""])
            text = text[:at] + debris + text[at + chance.randrange(3) :]
        for new in review(name, text).plan().contents().values():
            assert not name.endswith(".py") or parses(new) or not parses(text.encode())
            assert not name.endswith(".ipynb") or json.loads(new).keys() == json.loads(text).keys()


def test_a_launch_can_name_a_string():
    write("k.py", f"S = {SHUFFLE!r}\n")
    write("resync.toml", '[[launch]]\nfile = "k.py#1.cu"\nkernel = "total"\ngrid = 1\nblock = 32\n')
    (result,) = json.loads(resync("validate", "--backend=cpu", "--output-format=json", code=0).stdout)["results"]
    assert (result["path"], result["verdict"]) == ("k.py#1.cu", "same")


def test_every_arm_of_a_template_and_hip_files_in_folders_are_checked():
    write("k.cu.jinja", kernel("{% if a %}\n if (v) __syncthreads();\n {% else %}\n v = __ballot(v);\n {% endif %}"))
    write("k.hip", GUARDED + SHUFFLE)
    found = [(each.span.path.name, each.rule) for each in check().findings]
    assert found == [
        ("k.cu.jinja", "conditional-barrier"),
        ("k.cu.jinja", "legacy-intrinsic"),
        ("k.hip", "conditional-barrier"),
    ]


def test_a_line_of_its_own_gets_a_literal_of_its_own():
    def host(code):
        return "const char* source =\n" + "\n".join(f"    {json.dumps(line)}" for line in code.splitlines(True)) + ";\n"

    assert fixed("k.cpp", host(GUARDED)) == host(fixed("k.cu", GUARDED))


def test_a_notebook_keeps_its_layout_and_every_other_byte():
    def host(code):
        cells = [f"%%writefile k.cu\n{code}", f"!nvcc it's.cu\nK = RawKernel(r'''\n{code}''') # é"]
        listed = [
            {"cell_type": "code", "outputs": [{"text": GUARDED}], "source": each.splitlines(True)} for each in cells
        ]
        return json.dumps({"cells": listed, "metadata": {"source": GUARDED}}, indent=1)

    assert fixed("k.ipynb", host(GUARDED)) == host(fixed("k.cu", GUARDED))


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"    ", b"\t"),
        lambda text: b"# coding: latin-1\n" + text.replace(b"kept", b"gard\xe9"),
    ],
)
def test_a_host_keeps_the_way_it_was_saved(saved):
    text = f'S = """\n{GUARDED}"""\n'
    file = write("k.py", saved(text.encode()))
    check().plan().write()
    assert file.read_bytes() == saved(fixed("k.py", text).encode())


def python(expression):
    return lambda code: ("k.py", f"SOURCE = {expression(code)}\n")


def escaped(code):
    return code.replace("\\", "\\\\")


def doubled(code):
    return code.replace("{", "{{").replace("}", "}}")


def in_lines(code, prefix=""):
    return "(\n" + "".join(f"    {prefix}{line!r}\n" for line in code.splitlines(True)) + ")"


def notebook(code):
    cell = {"cell_type": "code", "source": WRAPPINGS["f-string"](code)[1].splitlines(True)}
    return "k.ipynb", json.dumps({"cells": [cell]}, indent=1)


# Each makes a hole of `UPPER_BOUND_N`, which is as long as the name that a hole gets, so that lines wrap alike.
WRAPPINGS = {
    "plain": python(lambda code: f'"""{escaped(code)}"""'),
    "raw": python(lambda code: f"r'''{code}'''"),
    "one line": python(repr),
    "side by side": python(in_lines),
    "f-string": python(lambda code: f'f"""{doubled(escaped(code)).replace("UPPER_BOUND_N", "{bound!s}")}"""'),
    "f-strings side by side": python(lambda code: in_lines(doubled(code).replace("UPPER_BOUND_N", "{bound}"), "f")),
    "percent": python(lambda code: f"r'''{code.replace('%', '%%').replace('UPPER_BOUND_N', '%(bound)s')}''' % vars()"),
    "format": python(lambda code: f"r'''{doubled(code).replace('UPPER_BOUND_N', '{0}')}'''.format(bound)"),
    "Template": python(
        lambda code: f"Template(r'''{code.replace('UPPER_BOUND_N', '${bound}')}''').substitute(bound=bound)"
    ),
    "sum": python(lambda code: " + bound + ".join(f"r'''{part}'''" for part in code.split("UPPER_BOUND_N"))),
    "appended": python(lambda code: "\nSOURCE += ".join(map(repr, code.splitlines(True)))),
    "notebook": notebook,
    "raw C++": lambda code: ("k.cpp", f'auto source = R"*({code})*";\n'),
    "C++": lambda code: ("k.cpp", "auto source =\n" + "\n".join(map(json.dumps, code.splitlines(True))) + ";\n"),
    "CMake": lambda code: ("k.cu.in", code.replace("UPPER_BOUND_N", "@UPPER_BOUND_N@")),
    "Jinja": lambda code: ("k.cu.jinja", code.replace("UPPER_BOUND_N", "{{ UPPER_BOUND_N }}")),
}


def unwrapped(name, text):
    if name == "k.ipynb":
        return unwrapped("k.py", "".join(json.loads(text)["cells"][0]["source"]))
    if name == "k.py":
        scope = {"bound": "UPPER_BOUND_N", "Template": string.Template}
        exec(text, scope)
        return scope["SOURCE"]
    if name == "k.cpp":
        value = text.removeprefix("auto source =").removesuffix(";\n").strip()
        return value[4:-3] if value.startswith("R") else ast.literal_eval(f"({value})")
    return text.replace("@UPPER_BOUND_N@", "UPPER_BOUND_N").replace("{{ UPPER_BOUND_N }}", "UPPER_BOUND_N")


def test_the_fix_of_a_string_is_the_fix_of_the_plain_file(random_seed):
    chance = random.Random(random_seed)
    code = random_case(chance.choice(FAMILIES), random_seed).source.replace("acc = x;", "acc = x % UPPER_BOUND_N;")
    code = re.sub(r"\b(7|11)\b", "UPPER_BOUND_N", code)
    code = re.sub(r"(?m)(?<=;)$", lambda _: chance.choice(["", "", "", ' // 100% "é"\t{a\\b}']), code)
    plain = review("k.cu", code)
    expected = next(iter(plain.plan().contents().values()), code.encode()).decode()
    for kind in chance.sample(sorted(WRAPPINGS), 5):
        name, text = WRAPPINGS[kind](code)
        assert unwrapped(name, text) == code
        checked = review(name, text)
        new = next(iter(checked.plan().contents().values()), text.encode()).decode()
        assert [each.rule for each in checked.findings] == [each.rule for each in plain.findings], kind
        assert unwrapped(name, new) == expected, kind
