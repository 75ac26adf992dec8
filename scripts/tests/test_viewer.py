"""The page that `sfd view` writes, driven in headless Chromium."""

import io
import json
import re
import shutil
from pathlib import Path

import made
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

FLAGS = ["--disable-gpu", "--enable-unsafe-swiftshader", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def view(sfd, browser):
    """Opens a file's page, and checks afterwards that it logged no error and asked for nothing but itself."""
    page, errors, requests = browser.new_page(viewport={"width": 640, "height": 300}), [], []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    address = Path("page.html").resolve().as_uri()

    def open_page(*arguments, command="view"):
        sfd(command, *arguments, "--out", "page.html")
        page.goto(address)
        return page

    yield open_page
    page.close()
    assert not errors and set(requests) == {address}


def drawing(page):
    page.evaluate("new Promise(requestAnimationFrame)")
    png = page.screenshot(clip=page.locator("canvas").bounding_box(), style="#status { display: none }")
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB")).astype(int)


def changed(before, after):
    return (np.abs(before - after).max(axis=2) > 30).sum()


def coloured(picture, colour):
    return (np.abs(picture - colour).max(axis=2) < 25).sum()


def figures(block):
    pairs = zip(block.locator("dt").all_inner_texts(), block.locator("dd").all_inner_texts())
    return {name: float(text.split()[0].replace(",", "").rstrip("%°")) for name, text in pairs}


def counts(page):
    return figures(page.locator("#counts"))


def test_the_controls_change_the_drawing(view, box):
    red, ink, yellow = (226, 26, 34), (20, 26, 36), (255, 198, 26)
    np.save("box.npy", box)
    page = view("box.npy")
    first = drawing(page)
    assert coloured(first, red) > 200

    page.get_by_label("Threshold").press("End")
    bare = drawing(page)
    assert counts(page)["Sharp"] == 0 and coloured(bare, red) == 0

    for name, colour in [("Corners", yellow), ("Creases", ink)]:
        assert coloured(drawing(page), colour) > 30
        page.get_by_label(name).uncheck()
        assert coloured(drawing(page), colour) == 0

    def drag():
        page.mouse.move(450, 150)
        page.mouse.down()
        page.mouse.move(480, 160)
        page.mouse.up()

    for action in [
        lambda: page.locator("#modes").get_by_text("LGD").click(),
        lambda: page.locator("#modes").get_by_text("Score").click(),
        drag,
        lambda: page.mouse.wheel(0, -400),
        lambda: page.get_by_label("Hide the near walls").check(),
        lambda: page.get_by_label("Cut the top").fill("0.5"),
        lambda: page.get_by_label("Up is").select_option(label="y"),
    ]:
        before = drawing(page)
        action()
        assert changed(before, drawing(page)) > 300


def test_counts_are_of_the_whole_cloud_though_the_page_is_thinned(sfd, view, box):
    truth = (np.array([1, 0.6, 0.3]) - np.abs(box) < 0.03).sum(axis=1) > 1
    np.savetxt("box.csv", np.column_stack([box, truth]), delimiter=",", header="x,y,z,label", comments="")
    sfd("eval", "box.csv", "--out", "scored", "--threshold", "0.3")
    found = json.loads(sfd("detect", "box.csv", "--out", "found.csv", "--json", "--threshold", "0.3"))
    score = np.genfromtxt("found.csv", delimiter=",", names=True)["sharp_score"]
    page = view("scored/box.ply", "--max-points", "3000")
    assert f"3,000 of 10,000 points are shown, with all {found['sharp']:,}" in page.inner_text("#shown")

    def check_counts(sharp):
        expected = [(sharp & truth).sum(), (~sharp & truth).sum(), (sharp & ~truth).sum()]
        assert [counts(page)[name] for name in ["Hits", "Misses", "False alarms"]] == expected

    check_counts(score > 0.3)
    page.get_by_label("Threshold").fill("80")
    check_counts(score > 0.8)
    page.get_by_label("Creases").uncheck()
    picture = drawing(page)
    assert coloured(picture, (0, 158, 115)) > 100 and coloured(picture, (51, 64, 232)) > 10


def test_a_survey_with_bad_rows_looks_the_same_and_keeps_its_coordinates(view, box):
    survey = box[:3000] + [512_345, 5_412_345, 300]
    pictures = []
    for points in [box[:3000], np.vstack([survey, [[np.nan] * 3, [0, 0, 0]]])]:
        np.save("cloud.npy", points)
        page = view("cloud.npy")
        pictures.append(drawing(page))
    assert changed(*pictures) < 0.1 * changed(pictures[0], 255)
    page.locator("canvas").dblclick()
    picked = np.array([axis.split()[1] for axis in page.inner_text("#status").split(",")], float)
    assert np.abs(survey - picked).max(axis=1).min() < 2e-6


def test_a_hostile_name_stays_text(view, box):
    name = "<!--<script>\"'&amp;<img src=x onerror=document.body.remove()>{three}.npy"
    np.save(name, box[:500])
    page = view(name)
    assert page.inner_text("h1") == page.title() == name
    assert page.locator("img").count() == 0 and changed(drawing(page), 255) > 5000


def on_screen(page, point):
    """Where a place of the cloud is drawn, by the page's own camera."""
    page.evaluate("new Promise(requestAnimationFrame)")
    place = page.evaluate("(point) => drawing.onScreen(drawing.local(point))", point)
    return {"x": place["x"], "y": place["y"]}


def picks(page, *points):
    """Clicks on places, and gives the figures under each heading."""
    page.locator("canvas").press("Escape")
    for point in points:
        page.locator("canvas").click(position=on_screen(page, point))
    assert page.locator("#marks span:visible").count() == len(points)
    blocks = page.locator("#picks > div").all()
    return {block.locator("h3").inner_text().rstrip(" 0123456789"): figures(block) for block in blocks}


def test_clicks_measure_a_bore_two_faces_a_curve_and_a_corner(view):
    mesh = made.meshed(made.block(widened=8))
    np.save("part.npy", mesh.sample(20_000, seed=0) + np.random.default_rng(0).normal(0, 0.02, (20_000, 3)))
    page = view("part.npy", "--elevation", "45")
    page.set_viewport_size({"width": 900, "height": 450})
    page.get_by_role("button", name="Reset").click()

    assert picks(page, [6.3, 55.2, 14])["A: bore"]["diameter"] == pytest.approx(20, abs=0.03)
    assert picks(page, [35, 25, 20], [67, 25, 28])["A to B"] == pytest.approx({"distance": 8, "angle": 0}, abs=0.05)
    assert picks(page, [35, 25, 20], [50, 0, 10])["A to B"] == pytest.approx({"angle": 90}, abs=0.05)
    found = picks(page, [100, 0, 20], [100, 30, 0])
    assert found["A: corner"] == pytest.approx({"x": 100, "y": 0, "z": 20}, abs=0.05)
    assert found["B: line"]["length"] == pytest.approx(60, abs=0.1)
    assert found["A to B"]["distance"] == pytest.approx(20, abs=0.05)

    page.locator("canvas").press("Escape")
    for diameter in "20.0|19.9", "10.0|9.9":
        page.locator("#bores button").filter(has_text=re.compile(f"⌀ ({diameter})")).click()
    assert figures(page.locator("#picks > div").first)["distance"] == pytest.approx(35, abs=0.05)

    page.locator("canvas").dblclick(position=on_screen(page, [99.5, 0.5, 20]))
    assert page.inner_text("#status") == ", ".join(f"{axis} {found['A: corner'][axis]:.4f}" for axis in "xyz")


def test_keys_turn_the_view_and_reset_restores_all_of_it(view, box):
    np.save("box.npy", box[:3000])
    page = view("box.npy")
    first = drawing(page)
    for key in "ArrowLeft", "Shift+ArrowUp", "+":
        before = drawing(page)
        page.locator("canvas").press(key)
        assert changed(before, drawing(page)) > 300
    page.get_by_label("Cut the top").fill("0.5")
    page.get_by_label("Point size").fill("0.3")
    page.get_by_label("Hide the near walls").check()
    page.get_by_role("button", name="Reset").click()
    assert changed(first, drawing(page)) == 0


def test_near_walls_go_with_their_curves_and_furniture_stays(view):
    room, cupboard = (made.meshed(made.box(*box)) for box in [((0, 0, 0), (6, 5, 3)), ((4, 0.8, 0), (1, 0.6, 1.6))])
    np.save("room.npy", np.vstack([room.sample(25_000, seed=0), cupboard.sample(1500, seed=0)]))
    page = view("room.npy", "--cutaway")
    page.set_viewport_size({"width": 800, "height": 400})
    page.get_by_role("button", name="Reset").click()
    assert picks(page, [4.5, 0.8, 0.9], [3, 5, 1.5])["A to B"]["distance"] == pytest.approx(4.2, abs=0.02)

    def is_inked(point):
        x, y = (int(value) for value in on_screen(page, point).values())
        return coloured(drawing(page)[y - 1 : y + 2, x - 1 : x + 2], (20, 26, 36)) > 0

    assert is_inked([0, 5, 1]) and not is_inked([6, 0, 1])


def test_a_comparison_shows_its_colours_its_report_and_its_nominal(view):
    made.write_pair(made.block(), made.scan(made.block(moved=0.3, raised=0.2), 0, spacing=1))
    page = view("scan.npy", "part.step", "--align", "none", "--tolerance", "0.5", command="compare")
    page.set_viewport_size({"width": 1100, "height": 400})
    page.get_by_role("button", name="Reset").click()
    assert page.inner_text("#verdict") == "pass" and page.locator("#histogram span").count() == 80
    assert picks(page, [35, 25, 20], [67, 25, 28.2])["A to B"]["distance"] == pytest.approx(8.2, abs=0.02)
    page.locator("#report table").first.locator("button").first.click()
    assert figures(page.locator("#picks"))["shift"] == pytest.approx(0.3, abs=0.02)

    def pixels(is_of_colour):
        return is_of_colour(*drawing(page).transpose(2, 0, 1)).sum()

    def is_tan(red, green, blue):
        return (red > green) & (green > blue + 15) & (red < blue + 55)

    assert pixels(lambda red, green, blue: green > np.maximum(red, blue) + 30) > 2000 and pixels(is_tan) < 300
    page.get_by_label("Model").select_option("beside")
    assert pixels(is_tan) > 1000
