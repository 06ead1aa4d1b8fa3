"""The report and the review page, in the system's Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import tuning
from ck_engine import Position

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no chromium on the PATH")]

# Whatever leaves the window, or scrolls sideways within it.
CUT_OFF = """() => [...document.body.querySelectorAll("*")].filter(element => {
    const { left, right, width } = element.getBoundingClientRect();
    const scrolls = element instanceof HTMLElement && element.clientWidth
        && element.scrollWidth > element.clientWidth + 1;
    return width && (left < 0 || right > innerWidth || scrolls);
}).map(element => element.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    page.close()
    assert not errors


def visit(page, path):
    page.goto(Path(path).resolve().as_uri())


def check_widths(page):
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    for width in (400, 1000):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == []


def test_the_report_fits_and_leads_with_what_matters(page, small_run):
    run = shutil.copytree(small_run.path, "a_run_with_a_very_long_name_that_has_no_spaces_in_it")
    tuning.ablate(run, ["gap", "odd_even"], pairs=10, depth=1)
    visit(page, tuning.write_report(run))
    check_widths(page)
    expect(page.locator(".verdict")).to_have_text(small_run.verdict)
    expect(page.locator("h2").first).to_have_text("What matters most")
    terms = [text.splitlines()[-1] for text in page.locator("dt").all_inner_texts()]
    for term in ("Elo.", "Hot square.", "Zugzwang.", "Opener.", "2003 formula.", "Ablation."):
        assert terms.count(term) == 1


def test_a_review_steps_by_keys_buttons_and_rows(page):
    tuning.review_games(Position("connect4", "4455673"), solve_time=0.01).save("review.html")
    visit(page, "review.html")
    check_widths(page)
    pieces, comment = page.locator(".piece:visible"), page.locator(".comment")
    page.get_by_role("button", name="Start").click()
    expect(pieces).to_have_count(0)
    for key in 5 * ["ArrowRight"] + ["ArrowLeft"]:
        page.keyboard.press(key)
    expect(pieces).to_have_count(4)
    expect(comment).to_contain_text("Move 4: o 5 ??, with a chance of 0%, loss in 4. Better: ")
    expect(page.locator(".played")).to_have_attribute("data-square", "25")
    expect(page.locator(".label:visible")).to_have_count(1)
    expect(page.locator(".win")).to_be_hidden()
    page.locator("tbody tr").last.click()
    expect(comment).to_have_text("Move 7: x 3, with a chance of 100%, win in 1.")
    expect(pieces).to_have_count(7)


def test_a_review_of_a_large_board_fits(page):
    game = Position("gomoku", "h8 i9 g7 a1 i7 o15")
    tuning.review_games([game, game.previous], depth=2, solve_time=0.001).save("review.html")
    visit(page, "review.html")
    check_widths(page)


def test_a_running_studys_page_reloads_itself_until_the_study_stops(page, monkeypatch):
    monkeypatch.setattr("tuning.study.watching.DRAWN_SECONDS", 0)
    monkeypatch.setattr("tuning.study.watching._DRAWING_SHARE", 1e9)
    headline = page.locator(".verdict")

    def look(run):
        if not run.games:
            visit(page, "run/report.html")
            expect(headline).to_have_text("Tuning: 0 of 2,000 games are played.")
        elif len(run.learning_curve()) == 3:
            expect(headline).to_contain_text(f"Tuning: {run.games} of 2,000", timeout=20_000)
            expect(headline).to_contain_text(" left")
            expect(page.locator(".ck-chart")).to_have_count(2)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tuning.tune(tuning.Study(optimizer="spsa", games=2000, depth=1), "run", callback=look)
    expect(headline).to_contain_text("Stopped after", timeout=20_000)
    expect(page.locator("script")).to_have_count(0)
    check_widths(page)
