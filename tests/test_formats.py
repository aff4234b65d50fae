"""Each output format, read as its consumer would read it."""

import json
import os
import re
import shutil
from base64 import b64decode
from pathlib import Path
from urllib.parse import unquote

import jsonschema
import pytest
from command_line import BROKEN, GUARDED, SHUFFLE, UNSAFE, git, in_empty_folder, report, write  # noqa: F401

from resync import api
from resync.source import Edit, apply_edits

HOSTILE = "<img src=x onerror=alert(1)></script>"
NAME = "my kernels/a,b%<i>é.cu"


def rendered(output_format, **sources):
    return api.check(sources={f"{name}.cu": text for name, text in sources.items()}).render(output_format)


@pytest.fixture
def review():
    write(NAME, GUARDED.replace(b"__syncthreads();", f"__syncthreads(); // {HOSTILE}".encode()))
    write("warp.cu", SHUFFLE + UNSAFE), write("broken.cu", BROKEN)
    return api.check(["."])


def test_full_underlines_the_cause_and_the_fault_past_tabs_and_wide_characters():
    text = GUARDED.replace(b"        __sync", "\t/* 同期 */ __sync".encode())
    lines = rendered("full", k=text).splitlines()
    assert lines[0].startswith("error[conditional-barrier]: ") and lines[1] == "  --> k.cu:8:11"
    assert lines[lines.index(" 5 |     if (i < n) {") + 1].startswith("   |         ----- ")
    assert lines[lines.index(" 8 |     /* 同期 */ __syncthreads();") + 1].startswith(
        "   |                ^^^^^^^^^^^^^"
    )
    assert any(line.startswith("   = fix: ") for line in lines)


def test_full_shows_only_the_part_of_a_long_line_that_matters():
    lines = rendered("full", k=SHUFFLE.replace(b"v +=", b"/*" + b"." * 5000 + b"*/ v +=")).splitlines()
    code, underline = next((lines[at - 1], line) for at, line in enumerate(lines) if "^^^" in line)
    assert len(code) < 250 and code.index("__shfl_xor") == underline.index("^")


def test_concise_is_one_line_each():
    finding, skipped = rendered("concise", a=GUARDED, b=BROKEN).splitlines()
    assert finding.startswith("a.cu:8:9: error[conditional-barrier]: ") and re.match(
        r"b\.cu:\d+:\d+: skipped: ", skipped
    )


def test_json_locates_the_fault_and_its_cause():
    write("src/k.cu", GUARDED), write("broken.cu", BROKEN)
    document = report()
    (finding,), (skipped,) = document["findings"], document["skipped"]
    place = [finding[key] for key in ("rule", "severity", "path", "line", "column")]
    assert place == ["conditional-barrier", "error", "src/k.cu", 8, 9] and finding["fix"]["applicability"] == "safe"
    assert 5 in {note["line"] for note in finding["notes"]} and skipped["path"] == "broken.cu" and skipped["reason"]


def test_github_escapes_what_would_end_a_command(review):
    lines = review.render("github").splitlines()
    assert len(lines) == 4 and all(re.match("::(error|warning) ", line) for line in lines)
    assert "file=my kernels/a%2Cb%25<i>é.cu,line=8,endLine=8,col=9," in lines[0] and "%0Afix: " in lines[0]


@pytest.mark.parametrize("comment", [b"kept", "🚀".encode(), b"gard\xe9"])
def test_a_sarif_fix_makes_the_same_edits_as_the_command(comment):
    text = b"\xef\xbb\xbf" + GUARDED.replace(b"kept", comment)
    review = api.check(write(NAME, text))
    (result,) = json.loads(review.render("sarif"))["runs"][0]["results"]
    (change,) = result["fixes"][0]["artifactChanges"]
    path, edits = Path(unquote(change["artifactLocation"]["uri"])).resolve(), []
    for replacement in change["replacements"]:
        region, content = replacement["deletedRegion"], replacement["insertedContent"]
        inserted = content["text"].encode() if "text" in content else b64decode(content["binary"])
        edits.append(Edit(path, region["byteOffset"], region["byteOffset"] + region["byteLength"], inserted))
    assert {path: apply_edits(text, edits)} == review.plan().contents()


@pytest.mark.skipif(
    "SARIF_SCHEMA" not in os.environ, reason="SARIF_SCHEMA names no copy of OASIS's sarif-schema-2.1.0.json"
)
def test_sarif_follows_its_schema(review):
    document = json.loads(review.render("sarif"))
    jsonschema.validate(document, json.loads(Path(os.environ["SARIF_SCHEMA"]).read_bytes()))
    assert len(document["runs"][0]["invocations"][0]["toolExecutionNotifications"]) == 1


def test_a_code_host_gets_paths_from_the_repositorys_root_and_help_for_each_rule(monkeypatch):
    git("init"), write("src/k.cu", GUARDED), monkeypatch.chdir("src")
    review = api.check(["."])
    assert "file=src/k.cu," in review.render("github") and review.render("concise").startswith("k.cu:")
    (run,) = json.loads(review.render("sarif"))["runs"]
    assert run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "src/k.cu"
    assert run["originalUriBaseIds"]["SRCROOT"]["uri"] == Path.cwd().parent.as_uri() + "/"
    assert all(rule["help"]["markdown"].startswith(f"# {rule['id']}") for rule in run["tool"]["driver"]["rules"])


def test_source_stays_text_in_html(review):
    page = review.render("html")
    assert "&lt;img src=x" in page and "<img" not in page and "<i>" not in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not installed")
def test_the_html_report_in_a_browser(review):
    from playwright.sync_api import sync_playwright

    address = write("report.html", review.render("html")).resolve().as_uri()
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start for root.
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        )
        page, requests, complaints = browser.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", complaints.append), page.on("pageerror", complaints.append)
        page.goto(address)
        shown = page.locator("article:visible")
        assert page.locator("#totals dd").all_text_contents() == ["3", "2", "1", "0", "1"] and shown.count() == 4

        page.select_option("[name=file]", "warp.cu")
        assert shown.count() == 2 and page.locator("output").text_content() == "Showing 2 of 4"
        page.select_option("[name=rule]", "legacy-intrinsic")
        old, new = page.locator(".removed:visible"), page.locator(".added:visible")
        assert shown.count() == 1 and "__shfl_xor(" in old.text_content() and "__shfl_xor_sync(" in new.text_content()
        assert old.bounding_box()["y"] == new.bounding_box()["y"] and old.bounding_box()["x"] < new.bounding_box()["x"]

        page.select_option("[name=rule]", ""), page.select_option("[name=file]", NAME)
        excerpt = page.locator(".excerpt:visible").text_content()
        assert HOSTILE in excerpt and "threadIdx" in excerpt
        assert (requests, complaints) == ([address], [])


def test_html_groups_by_fix_and_gives_each_note_and_assumption_once():
    source = GUARDED.replace(b"        out[i]", b"        __syncthreads();\n        out[i]")
    review = api.check(sources={"k.cu": source})
    first, second = review.findings
    page = review.render("html")
    assert first.notes == second.notes and page.count("<section") == 1 and page.count("<article") == 2
    assert page.count('class="note"') == len(first.notes) and page.count("<li>") == len(first.assumptions) > 0
    assert "<th>11</th><td><code>    }</code>" in page


def test_html_gives_a_note_for_several_lines_once():
    body = "".join(f"s[t] += s[t + {step}];\n" for step in (8, 4, 2, 1))
    source = (
        f"__global__ void k() {{\nvolatile __shared__ int s[32];\nint t = threadIdx.x;\nif (t < 8) {{\n{body}}}\n}}"
    )
    page = rendered("html", k=source.encode())
    assert page.count("ordered either") == 1 and re.search(r"\(also lines? [\d, ]*8\)", page)


def test_html_pictures_the_threads_that_reach_a_barrier():
    source = GUARDED.replace(b"i < n", b"threadIdx.x < 72") + b"void run(int* p) { mirror<<<1, 128>>>(p, p, 0); }\n"
    page = rendered("html", k=source)
    assert "72 of 128 threads reach it" in page
    assert '<path d="M0.1 0.5h31.8M0.1 1.5h31.8M0.1 2.5h7.8" class="reaching">' in page
