"""The page, as a reader uses it in a browser."""

import re

import numpy as np
import pytest

from tests.results.made import result, saved, series
from tests.results.report import counted, made_up
from tests.results.report.counted import BEEPS, SPOILT, number_in
from tests.results.report.made_up import LONG, MARKUP, NO_FACE, SYSTEMS
from tfgeval.notices import Notice
from tfgeval.results.board import add
from tfgeval.results.model import MetricResult
from tfgeval.results.report.page import report

WIDE, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}


@pytest.fixture(scope="module")
def tab(browser):
    page = browser.new_context(offline=True, has_touch=True).new_page()
    page.set_default_timeout(15_000)
    return page


@pytest.fixture
def read(tab):
    """`read(file)` opens it afresh. The page may raise no error and ask for nothing outside itself."""
    trouble = []
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: message.type == "error" and trouble.append(message.text),
        "request": lambda request: re.match(r"blob:|file:.*\.html", request.url) or trouble.append(request),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def read(path, size=WIDE):
        tab.goto("about:blank")
        tab.set_viewport_size(size)
        tab.goto(path.as_uri())
        return tab

    yield read
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


def written(folder, results, **options):
    (folder / "report.html").write_text(report(results, **options), encoding="utf-8")
    return folder / "report.html"


@pytest.fixture(scope="module")
def four(tmp_path_factory):
    folder = tmp_path_factory.mktemp("four")
    return written(folder, saved(folder, *made_up.systems()))


@pytest.fixture(scope="module")
def filmed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("filmed")
    return written(folder, counted.scored(folder), frames=1, video_mb=0.8)


def finding(page, topic):
    return (
        page.locator(".findings > div", has=page.locator(f"dt:text-is('{topic}')")).locator("dd").inner_text()
    )


def row_names(page, grid):
    return page.locator(f"[data-grid='{grid}']").first.locator("tbody th").all_text_contents()


def column(page, grid, heading):
    """The cells below a heading."""
    cell = page.locator(f"[data-grid='{grid}'] thead th", has_text=heading).first
    return cell.locator("xpath=ancestor::table").locator(
        f"tbody td:nth-child({cell.evaluate('th => th.cellIndex') + 1})"
    )


def sort_by(page, grid, heading):
    page.locator(f"[data-grid='{grid}'] thead button", has_text=heading).first.click()


def hide(page, system):
    page.locator("#systems input").nth(SYSTEMS.index(system)).uncheck()


def soon(page, holds):
    for _ in range(200):
        if holds():
            return True
        page.wait_for_timeout(50)
    return False


def numbers(text):
    return [float(one) for one in re.findall(r"[-+]?\d+\.?\d*", text.replace("\N{MINUS SIGN}", "-"))]


def test_the_findings_say_who_leads_whether_it_is_real_and_what_is_wrong(read, four):
    page = read(four)
    assert finding(page, "Lip sync").startswith(
        f"{MARKUP} leads on Sync score with 90. The lead over {LONG} (75) is real"
    )
    assert finding(page, "Motion").startswith("No clear leader")
    assert "poor, " in finding(page, "Input")
    assert "It runs ahead" in finding(page, "Input")
    assert page.locator(".bars .system").all_inner_texts() == [MARKUP, LONG, "base", "poor"]
    assert row_names(page, "parts sync_score") == ["Fit", "Timing"]
    assert column(page, "parts sync_score", "base").all_inner_texts() == ["65", "none"]
    assert column(page, "scores", "PSNR").locator(".best").count() == 1
    assert numbers(column(page, "scores", "ssim").first.inner_text())[0] == 0.9003
    assert column(page, "scores", "ssim").locator(".best").count() == 0


def test_a_system_that_may_not_be_ranked_does_not_lead(read, tmp_path):
    runs = made_up.systems()
    runs[1].notices.append(Notice(code="still_picture", message="Nothing moves."))
    page = read(written(tmp_path, runs, metrics=["sync_score"]))
    assert finding(page, "Lip sync").startswith(f"{LONG} leads")
    assert f"Not ranked: {MARKUP}. It is a still picture." in finding(page, "Lip sync")
    assert row_names(page, "scores")[-1] == MARKUP


def test_one_systems_notice_is_not_told_of_all(read, tmp_path):
    runs = made_up.systems()[::3]
    runs[0].notices = [Notice(code="resized", message="It was resized."), *runs[1].notices]
    runs[1].notices = [Notice(code="frame_shift", clip="clip1", message="It runs behind.")]
    lines = finding(read(written(tmp_path, runs, metrics=["psnr"])), "Input").splitlines()
    assert lines[0].startswith(f"All systems, 2 clips. For example (base, clip {MARKUP}): It runs ahead.")
    assert "base: It was resized." in lines


def test_metrics_explain_themselves_and_users_text_stays_text(read, four):
    page = read(four)
    assert "How near the pixels are to the real ones. In decibels." in page.inner_text("#scores")
    assert "nearer 0 is better" in page.locator("#scores th", has_text="offset (ms)").inner_text()
    page.select_option("#metric", "psnr")
    page.click("#clips a:text-is('clip1')")
    for section in ("watch", "differences", "clips", "figures"):
        assert "higher is better How near the pixels" in page.inner_text(f"#{section} .intro")
    assert page.locator("#figures .x-title").text_content() == MARKUP
    assert page.locator("#figures .plot .label").all_text_contents() == [MARKUP]
    assert page.locator("#figures .plot .line").count() == 1 + len(SYSTEMS)
    assert MARKUP in page.inner_text("#notices")
    assert page.locator("img, a[href='x']").count() == 0


def test_a_figure_marks_the_value_of_the_table(read, four):
    page = read(four)
    page.select_option("#metric", "offset")
    for system in SYSTEMS[1:]:
        hide(page, system)
    (value,) = numbers(column(page, "scores", "offset").locator(".value").inner_text())
    assert value == pytest.approx(made_up.CLIP_OFFSETS.mean(), abs=0.5)
    mark = float(page.locator("#figures .value-mark").get_attribute("x1"))
    ticks = page.locator("#figures .tick[text-anchor=middle]").all()
    places, values = zip(
        *((float(t.get_attribute("x")), *numbers(t.text_content())) for t in ticks), strict=True
    )
    assert np.interp(mark, places, values) == pytest.approx(value, abs=0.5)
    assert page.locator("#figures circle").count() == 0


def test_an_interval_never_contradicts_its_p(read, tmp_path):
    """Equal offsets on the two sides of zero differ by far, yet neither is better."""
    about = {
        name: {"direction": "zero", "unit": unit, "digits": 0} for name, unit in (("a", "ms"), ("b", "%"))
    }
    random = np.random.default_rng(0)

    def run(name, level):
        clips = {f"clip{index}": series([level + 9 * random.normal()]) for index in range(8)}
        return result(name, about, a=clips, b=clips)

    runs = [run("late", 45), run("early", -45), run("far", 200)]
    page = read(written(tmp_path, runs))
    for metric in about:
        page.select_option("#metric", metric)
        for baseline in range(3):
            page.select_option("#baseline", str(baseline))
            for row in page.locator("[data-grid=differences] tbody tr").all():
                name, verdict, difference, p = row.locator("th, td").all_inner_texts()
                _, low, high = numbers(difference)[:3]
                clear = "far" in (name, runs[baseline].name)
                assert (low * high > 0, numbers(p)[0] < 0.05, verdict in ("better", "worse")) == (clear,) * 3
                assert (verdict == "worse") == (name == "far")


def test_every_section_follows_the_choice_of_systems(read, four):
    page = read(four)
    page.select_option("#metric", "psnr")
    sections = page.locator("main > section")
    assert all("poor" in text for text in sections.all_inner_texts()[1:])
    hide(page, "poor")
    assert "poor" not in page.inner_text("main")
    hide(page, MARKUP)
    assert finding(page, "Lip sync").startswith(f"{LONG} leads")
    assert page.locator("#timeline .line").count() == 2
    assert column(page, "groups", "base").all_inner_texts() == ["31.00", "29.00"]


def test_a_link_within_the_page_keeps_the_choices_at_once(read, four):
    page = read(four)
    page.select_option("#metric", "psnr")
    clicked = "link => (link.click(), history.state?.choices.metric)"
    assert page.locator("nav a[href='#clips']").evaluate(clicked) == "psnr"


def test_sorting_is_by_size_near_zero_and_outlasts_changes_and_back(read, four):
    page = read(four)
    page.select_option("#metric", "offset")
    assert row_names(page, "scores") == [MARKUP, LONG, "base", "poor"]
    sort_by(page, "scores", "offset")
    sort_by(page, "clips", "base")
    sizes = np.abs(numbers(" ".join(column(page, "clips", "base").all_inner_texts())))
    assert sizes.tolist() == sorted(np.abs(made_up.CLIP_OFFSETS))
    hide(page, LONG)
    page.select_option("#metric", "psnr")
    page.click("nav a[href='#clips']")
    page.goto("about:blank")
    for _ in range(2):
        page.go_back()
        assert page.input_value("#metric") == "psnr"
        assert page.inner_text("#clips .intro").startswith("PSNR")
        assert row_names(page, "scores") == ["poor", "base", MARKUP]
        values = numbers(" ".join(column(page, "clips", "base").all_inner_texts()))
        assert values == sorted(values, reverse=True)
        assert 25 < values[0] < 35


def test_the_reason_for_a_missing_value_opens_by_touch_and_by_keyboard(read, four):
    page = read(four, PHONE)
    page.select_option("#metric", "jitter")
    by_touch, by_key = (page.locator("#clips .reveal").nth(index) for index in (0, 1))
    assert NO_FACE not in page.inner_text("#clips").lower()
    by_touch.locator("summary").tap()
    by_key.locator("summary").press("Enter")
    assert page.inner_text("#clips").lower().count(NO_FACE) == 2
    page.select_option("#metric", "fid")
    assert "only for the run as a whole" in page.inner_text("#clips")
    column(page, "scores", "fid").last.locator("summary").tap()
    assert "It has too few frames." in page.inner_text("#scores")


@pytest.mark.parametrize("size", [WIDE, PHONE], ids=["wide", "phone"])
def test_nothing_is_cut_off(read, four, size):
    page = read(four, size)
    page.select_option("#metric", "filler3")
    assert page.evaluate("document.documentElement.scrollWidth") == size["width"]
    cut = """cells => cells.filter(cell => {
        const number = cell.querySelector('.value') ?? cell, lines = document.createRange();
        lines.selectNodeContents(number);
        const broken = /^[\\d.]+$/.test(number.textContent) && lines.getClientRects().length > 1;
        const outside = cell.getBoundingClientRect().right > innerWidth;
        return broken || cell.scrollWidth > cell.clientWidth || outside;
    }).map(cell => cell.textContent)"""
    assert page.locator("td").evaluate_all(cut) == []
    assert page.locator("#scores thead th", has_text="filler").count() == len(made_up.FILLERS)
    first = page.locator("[data-grid=differences] tbody tr").first
    assert first.locator("th, td").all_inner_texts()[:2] == [MARKUP, "better"]


def test_a_swipe_over_a_plot_scrolls(read, four):
    page = read(four, PHONE)
    page.select_option("#metric", "psnr")
    page.locator("#timeline").evaluate("plot => plot.scrollIntoView({ block: 'center' })")
    box, before = page.locator("#timeline").bounding_box(), page.evaluate("scrollY")
    touch = page.context.new_cdp_session(page)
    for kind, up in (("touchStart", 0), ("touchMove", 30), ("touchMove", 60), ("touchMove", 90)):
        points = [{"x": 200, "y": box["y"] + 120 - up}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert soon(page, lambda: page.evaluate("scrollY") > before + 40)


def test_dark_mode_follows_the_system(read, four):
    page = read(four)
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        paper = page.evaluate("getComputedStyle(document.body).backgroundColor")
        ink = page.locator("#differences .label").first.evaluate("text => getComputedStyle(text).fill")
        assert (max(numbers(paper)) < 60, min(numbers(ink)) > 200) == (scheme == "dark",) * 2


def shown_frames(page):
    """The number that each tile shows, all read at one instant."""
    rows = page.locator(".tile canvas").evaluate_all(
        "all => all.map(tile => [...tile.getContext('2d').getImageData(0, 40, tile.width, 1).data])"
    )
    return [number_in(row[1::4]) for row in rows]


def test_a_click_goes_to_that_moment_in_every_video(read, filmed):
    page = read(filmed)
    assert soon(page, lambda: shown_frames(page) == [SPOILT["early"]] * 3)
    assert page.locator(".tile output").nth(1).inner_text() == page.locator(".moment b").first.inner_text()
    page.locator(".moment").last.click()
    assert soon(page, lambda: shown_frames(page) == [SPOILT["late"]] * 3)
    assert page.input_value("#heard") == "1"

    def press(time):
        area = page.locator("#timeline .pressable")
        area.click(position={"x": area.bounding_box()["width"] * time / 8, "y": 20})

    press(6.02)
    assert soon(page, lambda: shown_frames(page) == [150] * 3)
    page.click("text=Frame \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}")
    assert soon(page, lambda: shown_frames(page) == [151] * 3)
    press(4.2)
    assert "no video of this moment" in page.inner_text("#watch")
    assert shown_frames(page) == []


def test_the_videos_play_in_step_with_the_chosen_sound(read, filmed):
    page = read(filmed)
    page.evaluate("url = URL.createObjectURL; URL.createObjectURL = blob => url(played = blob); 0")
    heard = """async () => {
        const sound = await new OfflineAudioContext(1, 1, 16000).decodeAudioData(await played.arrayBuffer());
        const onset = sound.getChannelData(0).findIndex(level => Math.abs(level) > 0.2);
        return player.excerpt.start + onset / 16000;
    }"""
    for owner, name in (("1", "late"), ("reference", "reference"), ("0", "early")):
        page.select_option("#heard", owner)
        assert page.evaluate(heard) == pytest.approx(BEEPS[name], abs=0.005)
    page.click("button:text-is('Play')")
    seen = set()
    assert soon(page, lambda: seen.add(tuple(shown_frames(page))) or len(seen) > 4)
    assert all(len(set(frames)) == 1 for frames in seen)
    assert page.evaluate("video.webkitAudioDecodedByteCount > 0 && !video.muted")
    page.evaluate("goTo(7.9)")
    assert soon(page, lambda: 125 <= shown_frames(page)[0] < 160), "it starts again at the excerpt's end"
    page.click("button:text-is('Pause')")


def test_500_clips_whose_videos_are_missing(read, tmp_path):
    runs = made_up.many_clips(500)
    page = read(written(tmp_path, runs))
    assert "The result does not name its video." in page.inner_text("#watch")
    sort_by(page, "clips", "b")
    sort_by(page, "clips", "b")
    worst = min(runs[1].clips, key=lambda name: runs[1].clips[name].metrics["psnr"])
    assert row_names(page, "clips")[0] == worst
    page.click(f"#clips a:text-is('{worst}')")
    assert soon(page, lambda: page.locator("#timeline .line").count() == 4)
    page.click("text=Show all 500 rows")
    assert len(row_names(page, "clips")) == 500


def test_one_system_and_no_value_at_all(read, tmp_path):
    run = made_up.systems()[0]
    page = read(written(tmp_path, [run], metrics=["sync_score", "jitter"]))
    assert finding(page, "Lip sync") == "Sync score is 60. Its weakest part is “Fit”, with 65."
    assert finding(page, "Motion").startswith("jitter (lower is better) is 1.")
    run.metrics, run.rows = {"psnr": MetricResult(value=None, reason="the framing differs")}, {}
    assert "The framing differs." in read(written(tmp_path, [run])).inner_text("#notices")


def test_the_leaderboard_is_a_page_in_the_same_style(read, cli, tmp_path):
    add(made_up.systems(), tmp_path / "board", "made up")
    arguments = "--board", tmp_path / "board", "--paper", "avist", "-o", tmp_path / "board.html"
    assert [cli("leaderboard", "show", *arguments)[0] for _ in ("written", "replaced")] == [0, 0]
    page = read(tmp_path / "board.html", PHONE)
    assert row_names(page, "ranking 0") == [MARKUP, LONG, "base", "poor"]
    assert column(page, "ranking 0", "Sync score").locator(".place").all_inner_texts()[0] == "place 1"
    assert page.locator(".fold > summary").first.inner_text().startswith("Overall")
    assert "not ranked" in page.locator("h2").last.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
