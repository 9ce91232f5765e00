import json
import shutil

import jsonschema
import numpy as np
import pytest

import tfgeval
from tests.results.made import noisy, result, saved, shifted
from tfgeval.figures import Line, Plot, Table
from tfgeval.media.write import write_video
from tfgeval.notices import Notice
from tfgeval.results.report.page import report
from tfgeval.results.report.worst_frames import pictures, worst_moments
from tfgeval.results.schema import SHIPPED, schema_text

MARKUP = '</script><img src=x onerror="document.title=1"><a href="x">%{x}</a>'
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
SPOILT = 170


def footage(count):
    """A texture that drifts, so that every frame is another."""
    import PIL.Image

    coarse = np.random.default_rng(0).integers(30, 220, (12, 150, 3), np.uint8)
    strip = np.array(PIL.Image.fromarray(coarse).resize((1200, 96), PIL.Image.Resampling.BICUBIC))
    return [strip[:, 3 * index : 3 * index + 96] for index in range(count)]


@pytest.fixture(scope="module", params=[0, 7], ids=["plain", "shifted panel"])
def scored(request, tmp_path_factory):
    """A run of 12 s in which one frame, past the first key frames, is spoilt."""
    folder, shift = tmp_path_factory.mktemp("run"), request.param
    real = footage(300)
    made = [frame // 2 if index == SPOILT else frame + 2 for index, frame in enumerate(real[shift:])]
    made[280] = made[280] // 3
    write_video(folder / "real.mp4", real, crf=10)
    write_video(folder / "made.mp4", [np.hstack([0 * one, one]) for one in made] if shift else made, crf=10)
    options = {"shift": shift, "panel": "right"} if shift else {}
    return folder, tfgeval.score(folder / "made.mp4", ref=folder / "real.mp4", metrics=["psnr"], **options)


def test_the_worst_frames_are_the_frames_that_were_scored(scored):
    folder, found = scored
    moments = list(worst_moments(found, "psnr", 3))
    assert [round(25 * time) for _, time, _ in moments[:2]] == [280, SPOILT]
    for clip, time, value in moments:
        real, made = pictures(found, folder, clip, time)
        assert 10 * np.log10(255**2 / np.mean((real - made.astype(float)) ** 2)) == pytest.approx(
            value, abs=1e-3
        )


def test_only_unchanged_videos_are_shown(scored, tmp_path):
    folder, found = scored
    found = found.model_copy(deep=True)
    (clip,) = found.clips.values()
    clip.generated.path = "moved.mp4"
    (path,) = saved(tmp_path, found)
    assert "moved.mp4 is not here" in report([path])
    shutil.copy(folder / "made.mp4", tmp_path / "moved.mp4")
    assert report([path]).count("<figure>") == 3
    assert report([path], frames=0).count("<figure>") == 0
    shutil.copy(folder / "real.mp4", tmp_path / "moved.mp4")
    page = report([path])
    assert "moved.mp4 is not what was scored" in page
    assert "<figure>" not in page


def test_the_schema_is_current_and_holds_for_real_results(scored):
    assert SHIPPED.read_text() == schema_text(), "run: python -m tfgeval.results.schema"
    schema, data = json.loads(schema_text()), json.loads(scored[1].to_json())
    jsonschema.validate(data, schema)
    data["metrics"]["psnr"]["ci95"] = [1]
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(data, schema)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=QUIET)


def decorated(name, by):
    clips = noisy(np.random.default_rng(0), [75] * 3)
    clips[MARKUP] = clips.pop("clip2")
    run = result(name, psnr=shifted(clips, by), ssim=clips)
    lines = [Line(label="real", x=[0, 1], y=[0, 1], marks=[0]), Line(label=MARKUP, x=[0, 1], y=[0, by])]
    run.clips["clip1"].figures["psnr"] = [Plot(title=MARKUP, x_label=MARKUP, y_label="y", lines=lines)]
    run.metrics["psnr"].figures = [Table(title="By consonant", columns=[MARKUP, "n"], rows=[[MARKUP, 2]])]
    run.notices.append(Notice(code="resized", clip=MARKUP, message=MARKUP))
    return run


def test_the_page_works_offline_and_names_stay_text(browser, cli, tmp_path):
    files = saved(tmp_path, decorated("base", 0), decorated(MARKUP, 80), decorated("poor", -25))
    assert cli("report", *files, "-o", tmp_path / "report.html")[0] == 0
    page, trouble, requests = browser.new_context(offline=True).new_page(), [], []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())

    for order in (["poor", "base", MARKUP], [MARKUP, "base", "poor"]):
        page.click("#score-table thead th:nth-child(2)")
        assert page.locator("#score-table tbody th").all_inner_texts() == order
    assert (
        page.locator("#differences td.better").count() == page.locator("#differences td.worse").count() == 1
    )
    assert page.locator("#timeline .legendtext").all_text_contents() == ["base", MARKUP, "poor"]
    page.click("#clip-table tbody tr:has-text('clip1')")
    assert page.locator("#clip-figures .scatterlayer .trace").count() == 4
    assert page.locator("#clip-figures .xtitle").text_content() == MARKUP
    page.uncheck("#systems label:has-text('poor') input")
    page.select_option("#metric", "ssim")
    assert page.locator("#timeline .scatterlayer .trace").count() == 2
    assert "ssim" in page.locator("#timeline .ytitle").text_content()
    assert MARKUP in page.inner_text("#notices")
    assert MARKUP in page.inner_text("#run-figures")
    assert page.locator("img, main a[*|href='x']").count() == 0
    assert (trouble, requests) == ([], [(tmp_path / "report.html").as_uri()])
