"""The triage page, in headless Chromium."""

import csv
import shutil
import subprocess

import pytest
from conftest import BIN, command, fix, history, make_repository
from playwright.sync_api import expect, sync_playwright

HOSTILE = "Fix CVE-2099-0001 <img src=x onerror=alert(1)>"
TOKEN = "0123456789abcdef"


@pytest.fixture
def page(tmp_path, monkeypatch):
    hostile = (HOSTILE, "src/<b>.c", fix("</pre><script>alert(1)</script>"))
    repository = make_repository(tmp_path / "repo", [*history(60), hostile])
    command("watch", "add", repository, (tmp_path / "absent").as_uri())
    assert command("watch", "run").returncode == 3
    monkeypatch.setenv("PATCHSIFT_TOKEN", TOKEN)
    serve = [BIN / "patchsift", "serve", "--listen", "127.0.0.1:0"]
    with (
        subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            chromium = shutil.which("chromium") or shutil.which("chromium-browser")
            browser = playwright.chromium.launch(executable_path=chromium)
            page = browser.new_page(
                http_credentials={"username": "", "password": TOKEN}
            )
            faults = []
            page.on("pageerror", faults.append)
            page.on("dialog", faults.append)
            page.on(
                "console", lambda line: "Policy" in line.text and faults.append(line)
            )
            page.goto(server.stderr.readline().split()[-1])
            expect(page.locator("#chart div span").first).to_be_attached()
            yield page
            assert faults == []
        finally:
            server.kill()


def verdicts():
    rows = csv.DictReader(command("watch", "verdicts").stdout.splitlines())
    return sorted((row["label"], row["note"]) for row in rows)


def test_verdicts_notes_and_undo_by_keyboard(page):
    page.keyboard.type("fxs")
    expect(page.locator("#queue .status")).to_have_text(
        ["security fix", "not a fix", "unsure"]
    )
    page.keyboard.type("uk")
    expect(page.locator("[aria-selected=true]")).to_contain_text("not a fix")
    page.keyboard.type("nfuzz only\n")
    expect(page.locator("#status")).to_contain_text("note")
    assert verdicts() == [("fix", ""), ("other", "fuzz only")]

    page.select_option("[name=state]", "other")
    expect(page.locator("#queue li")).to_have_count(1)
    page.reload()
    expect(page.locator("#note")).to_have_value("fuzz only")


def test_commit_text_stays_text_and_evidence_is_marked(page):
    expect(page.locator("#behind")).to_contain_text("Not up to date: 1 repository")
    expect(page.locator("#detail .evidence").first).to_be_visible()
    page.click("#more")
    expect(page.locator("#queue li").nth(60)).to_be_attached()
    page.keyboard.type("/onerror\n")
    expect(page.locator("#detail .message")).to_have_text(HOSTILE)
    expect(page.locator("#detail pre")).to_contain_text("<script>")
    expect(page.locator("main img, main script")).to_have_count(0)


def test_a_verdict_that_is_not_saved_says_so_and_stays_in_place(page):
    page.route("**/api/findings/*", lambda route: route.abort())
    page.keyboard.type("f")
    expect(page.locator("#status.failed")).to_be_visible()
    expect(page.locator("#queue li").first).to_have_attribute("aria-selected", "true")
    assert verdicts() == []
