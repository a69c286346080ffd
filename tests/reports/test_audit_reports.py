import dataclasses
import html as entities
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

import blackwell_exact as bx
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.reports import documents
from blackwell_exact.reports.documents import render_html, render_markdown

MARKUP = "# <img src=x onerror=alert(1)> </pre> *b* _i_ `c` [l](u) | &amp; $x$ {{ 7*7 }} ]]> \\"
NAMED = f"Experiment([[1, 0], [0, 1]], signals=[{MARKUP!r}, '```'])"
CLAIMS = [
    {"id": "holds", "says": MARKUP, "check": f"dominates({NAMED}, bsc(1/4))"},
    {"id": "fails", "says": "1. a\n```claims\n\x1b[2J\x00", "check": "dominates(bec(1), bsc(0))"},
    {"id": "huge", "check": "risk(copies(bsc(1/101), 41)) == 0", "expect": "refuted"},
    {"id": "typo", "check": "dominate(1)"},
    {"id": "paper", "cited": MARKUP},
]
HUGE = str(bx.bayes_risk(bx.copies(bx.bsc("1/101"), 41)))
# The page forbids scripts, so a page around it does the clicking.
DRIVER = """<iframe srcdoc="PAGE"></iframe><pre></pre><script>
onload = async () => {
  const page = frames[0].document, seen = {};
  const texts = (query) => [...page.querySelectorAll(query)]
    .filter((element) => element.checkVisibility()).map((element) => element.innerText);
  for (const radio of page.querySelectorAll("input:enabled")) {
    radio.labels[0].click();
    seen[radio.id] = texts("h3");
  }
  page.querySelector("#show-all").click();
  page.querySelectorAll("details:not([open]) summary").forEach((summary) => summary.click());
  for (const query of ["#summary", ".says", "th", ".exact pre", "h2", ".statement dd"])
    seen[query] = texts(query);
  seen.foreign = page.querySelectorAll("script, img, link, [src], [href]:not([download])").length;
  for (const link of page.querySelectorAll("a[download]"))
    seen[link.download] = await (await fetch(link.href)).json();
  document.querySelector("pre").textContent = JSON.stringify(seen);
};
</script>"""


@pytest.fixture(scope="module")
def audit():
    return audit_text(json.dumps({"claims": CLAIMS}))


def test_markdown_renders_users_text_as_text(audit):
    text = documents.render_markdown(audit)
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    blocks = parser.parse(text)
    inline = [child for block in blocks if block.type == "inline" for child in block.children]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    words = [child.content for child in inline]
    assert {MARKUP, "1. a ```claims \\x1b[2J\\x00", "refuted, but expected proved"} <= set(words)
    assert sum(block.type == "heading_open" for block in blocks) == 1 + len(CLAIMS)
    assert sum(block.type == "td_open" for block in blocks) == 3 * len(CLAIMS)
    assert {block.info for block in blocks if block.type == "fence"} == {"text"}
    assert HUGE in text


def test_a_fence_cannot_be_closed_from_inside():
    (block,) = MarkdownIt().parse(documents.fenced("a\n````\n# b"))
    assert block.content == "a\n````\n# b\n"


def test_junit_counts_and_never_passes_what_was_not_proved(audit):
    root = ElementTree.fromstring(documents.render_junit(audit))
    assert [root.get(name) for name in ("tests", "failures", "errors", "skipped")] == list("5111")
    tags = [case[0].tag for case in root.iter("testcase")]
    assert tags == ["system-out", "failure", "system-out", "error", "skipped"]
    assert "does not dominate" in root.find(".//failure").text
    assert MARKUP in root.find(".//skipped").get("message")


def test_an_interrupted_audit_does_not_look_complete(audit):
    stopped = dataclasses.replace(audit, outcomes=audit.outcomes[:1], interrupted=True)
    assert ElementTree.fromstring(documents.render_junit(stopped)).get("errors") == "1"
    assert all("interrupted" in render(stopped) for render in (render_html, render_markdown))


def test_the_page_in_a_browser(audit, tmp_path):
    browser = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if browser is None:
        pytest.skip("needs chromium on PATH")
    driver = tmp_path / "driver.html"
    driver.write_text(DRIVER.replace("PAGE", entities.escape(documents.render_html(audit))))
    flags = ["--headless", "--virtual-time-budget=10000", "--dump-dom", "--no-first-run"]
    unneeded = "gpu", "quic", "background-networking", "component-update", "sync"
    flags += [f"--disable-{feature}" for feature in unneeded]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, f"--user-data-dir={tmp_path / 'profile'}", driver.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(entities.unescape(re.search("</iframe><pre>(.*?)</pre>", dom)[1]))
    assert {name: ids for name, ids in seen.items() if name.startswith("show-")} == {
        "show-all": ["holds", "fails", "huge", "typo", "paper"],
        "show-proved": ["holds"],
        "show-refuted": ["fails", "huge"],
        "show-cited": ["paper"],
        "show-error": ["typo"],
        "show-troubled": ["fails", "typo"],
    }
    assert seen["#summary"] == [audit.summary() + "."]
    assert seen[".says"][0] == MARKUP
    assert MARKUP in seen["th"]
    assert (seen["h2"], seen[".statement dd"][0]) == (["<text>"], CLAIMS[0]["check"])
    assert (seen["foreign"], seen[".exact pre"]) == (0, [HUGE])
    for name in ("holds", "fails", "huge"):
        assert bx.check(seen[f"{name}.json"]).certificate == audit[name].certificate


@pytest.mark.parametrize("render", [render_html, render_markdown])
def test_a_report_can_be_read_without_its_sources(render, tmp_path):
    (tmp_path / "test.csv").write_text(",rash,clear\nill,2/7,5/7\nwell,1/9,8/9\n")
    (tmp_path / "a.yaml").write_text(
        'let: {T: table("test.csv"), half: 1/2, unused: 12345}\nclaims:\n'
        "- {id: sure, check: risk(T) < half}\n"
        "- {id: flint, let: {X: [[1], [-1]]}, check: 'procrustes(X, X) < risk(T)'}\n"
    )
    (tmp_path / "b.yaml").write_text("claims: [{id: other, for_all: 0 < e < 1, check: e*e < e}]")
    result = bx.audit(tmp_path, jobs=1)
    assert result and not result["flint"].certificate
    report = entities.unescape(render(result))
    assert report.count("5/7") == 2 and report.count("half = 1/2") == 1
    assert "0 < e < 1" in report and "e*e < e" in report and "unused" not in report
    headings = re.findall(r"^(?:<h[23]>|###+ )(?:.*/)??([\w.]+)(?:</h.>)?$", report, re.M)
    assert headings == ["a.yaml", "sure", "flint", "b.yaml", "other"]
