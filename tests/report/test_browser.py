"""The report and the review page, in the system's Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from ipywidgets import Button, GridBox
from playwright.sync_api import expect, sync_playwright

import tuning
from ck_engine import InputError, Position

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not CHROMIUM, reason="no chromium on the PATH")]

WIDTHS = 400, 800, 1000
# Whatever leaves the window, or scrolls sideways within it.
CUT_OFF = """() => [...document.body.querySelectorAll("*")].filter(element => {
    const { left, right, width } = element.getBoundingClientRect();
    const scrolls = element instanceof HTMLElement && element.clientWidth
        && element.scrollWidth > element.clientWidth + 1;
    return width && (left < 0 || right > innerWidth || scrolls);
}).map(element => element.outerHTML.slice(0, 80))"""
# The values that stand neither under their heading nor beside it.
MISPLACED = """() => [...document.querySelectorAll("td")].filter(cell => {
    const heading = cell.closest("table").rows[0].cells[cell.cellIndex];
    const isUnder = heading.getBoundingClientRect().left === cell.getBoundingClientRect().left;
    const isBeside = getComputedStyle(cell, "::before").content === `"${heading.textContent}"`;
    return cell.checkVisibility() && !(heading.checkVisibility() ? isUnder : isBeside);
}).map(cell => cell.outerHTML)"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, monkeypatch):
    monkeypatch.setattr("tuning.review.chances._GAMES", 20)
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
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CUT_OFF) == []


def test_the_report_fits_and_leads_with_what_matters(page, small_run):
    run = shutil.copytree(small_run.path, "a_run_with_a_very_long_name_that_has_no_spaces_in_it")
    tuning.ablate(run, ["gap", "odd_even"], pairs=10, depth=1)
    visit(page, Path(run, "report.html"))
    expect(page.locator("img[alt^=Removed]")).to_have_count(1)
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        expect(page.locator(".ck-chart").first).to_be_in_viewport(ratio=1)
        expect(page.locator(".terms svg:visible")).to_have_count(0)
        assert page.evaluate(MISPLACED) == []
    check_widths(page)
    expect(page.locator(".verdict")).to_have_text(small_run.verdict)
    expect(page.locator("h2").first).to_have_text("What matters most")
    terms = page.locator(".terms summary").all_inner_texts()
    for term in ("Elo", "Hot square", "Zugzwang", "Opener", "2003 formula", "Ablation"):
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
    expect(page.locator(".star:visible")).to_have_count(1)
    expect(page.locator(".win")).to_be_hidden()
    page.locator("tbody tr").last.click()
    expect(comment).to_have_text("Move 7: x 3, with a chance of 100%, win in 1.")
    expect(pieces).to_have_count(7)


def test_a_review_steps_only_a_board_that_is_in_view(page):
    game = Position("gomoku", "h8 i9 g7 a1 i7 o15 a15 o1 c3 m3 c13 m13 e5 k5 e11 k11")
    tuning.review_games([game, game.previous], depth=2, solve_time=0.001).save("review.html")
    visit(page, "review.html")
    check_widths(page)
    first, second = page.locator("section").all()
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        first.locator("tbody tr").last.click()
        expect(first.locator(".board")).to_be_in_viewport(ratio=0.99)
        second.evaluate("game => scrollTo(0, game.offsetTop - 40)")  # the first one's end shows
        before = int(second.get_attribute("data-step"))
        page.keyboard.press("ArrowLeft")
        expect(first).to_have_attribute("data-step", "16")
        expect(second).to_have_attribute("data-step", str(before - 1))


def test_a_piece_never_hides_the_star_on_its_square(page):
    review = tuning.review_games(Position("2c2", "4g"), depth=2, solve_time=0.001)
    (move,) = review.games[0].moves
    better = replace(move, best=move.move._replace(neutral=False))
    replace(review, games=(replace(review.games[0], moves=(better,)),)).save("review.html")
    visit(page, "review.html")
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        page.locator(".star").hover(timeout=5000)  # which fails if anything lies over it


def as_page(widget):
    """The board's boxes and buttons with their layouts, as a notebook's front end sets them out."""
    style = "".join(
        f"{name.replace('_', '-')}: {value};"
        for name, value in widget.layout.get_state().items()
        if value and name[0] != "_"
    )
    if isinstance(widget, Button):
        return f'<button class="jupyter-button" title="{widget.tooltip}"></button>'
    inside = "".join(map(as_page, getattr(widget, "children", ()))) or getattr(widget, "value", "")
    style += "display: grid" if isinstance(widget, GridBox) else ""
    return f'<div class="{" ".join(widget._dom_classes)}" style="{style}">{inside}</div>'


def test_the_boards_buttons_lie_on_their_squares(page):
    page.set_content(as_page(tuning.step_through(Position("gomoku"))))
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        for name, square in (("a1", 0), ("h8", 112), ("o15", 224)):
            tile = page.locator(f'.tile[data-square="{square}"]').bounding_box()
            assert page.get_by_title(name, exact=True).bounding_box() == pytest.approx(tile, abs=2)


def test_a_running_studys_page_reloads_itself_until_the_study_ends(page, monkeypatch):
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
            raise InputError("the heuristic raised ZeroDivisionError")

    study = tuning.Study(optimizer="spsa", games=2000, depth=1, confirmation_games=20)
    with pytest.raises(InputError):
        tuning.tune(study, "run", callback=look)
    expect(headline).to_contain_text("by an error: the heuristic raised Zero", timeout=20_000)
    expect(headline).to_have_text(tuning.tune(study, "run").verdict, timeout=20_000)
    expect(page.locator("script")).to_have_count(0)
    check_widths(page)
