"""The guide's commands run in an empty folder, and every other command and link in the docs is one that exists."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import laspy
import made
import numpy as np
from PIL import Image

ROOT = Path(__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "checkpoints/README.md", ROOT / "data/README.md"]


def commands(text):
    lines = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", "").splitlines()
    parts = [shlex.split(part, comments=True) for line in lines for part in line.split("&&")]
    return [words[1:] for words in parts if words[:1] == ["sfd"]]


def write_las(path, points, classification=0):
    las = laspy.create(point_format=6)
    las.header.scales = [1e-3] * 3
    las.x, las.y, las.z = points.T
    las.classification = np.full(len(points), classification)
    las.write(path)


def test_the_guide_gives_its_results(sfd, box):
    Path("part.ply").write_text(
        f"ply\nformat ascii 1.0\nelement vertex {len(box)}\n"
        + "".join(f"property double {axis}\n" for axis in "xyz")
        + "end_header\n"
        + "".join(f"{x} {y} {z}\n" for x, y, z in box)
    )
    made.write_step(made.box((-1, -0.6, -0.3), (2, 1.2, 0.6)), "model.step")
    write_las("room.laz", 3 * box)
    write_las("survey.laz", 10 * box, classification=6)
    Image.fromarray((1000 + 2 * abs(np.indices((120, 160))[1] - 80)).astype(np.uint16)).save("depth.png")
    for folder in "tiles", "labelled":
        Path(folder).mkdir()
    for side in -1, 1:
        write_las(f"tiles/{side}.laz", box[side * box[:, 0] > 0])
    label = (abs(box) > np.array([1, 0.6, 0.3]) - 0.05).sum(1) > 1
    for start in range(5):
        np.savetxt(f"labelled/{start}.txt", np.c_[box, label][start::5], header="x y z label")

    # The last section needs ABC.
    guide = (ROOT / "docs/guide.md").read_text().split("## Reproducing the paper")[0]
    for words in commands(guide):
        sfd(*words, *["--set", "patches.steps=4"] * ("finetune" in words))
        assert "--out" not in words or Path(words[words.index("--out") + 1]).exists(), words
    for path in "room-edges.laz", "survey-edges.laz", "scored/1.laz":
        assert 0.02 < laspy.read(path)["sharp"].mean() < 0.3, path
    assert Path("runs/quick/test.png").exists()


def test_the_docs_name_only_commands_and_flags_that_exist():
    found = [words for page in PAGES for words in commands(page.read_text())]
    # Flags are read in order, so a wrong one is refused before `--help` is seen.
    run = (subprocess.run([os.environ["SFD"], *words, "--help"], capture_output=True, check=False) for words in found)
    assert len(found) > 40 and [result.args for result in run if result.returncode] == []


def test_the_flags_of_commands_within_sentences_are_in_their_help():
    found = [span.split() for page in PAGES for span in re.findall(r"`sfd\s+([a-z][^`]*)`", prose(page))]
    assert len(found) > 10
    for words in found:
        command = words[: 2 if words[0] == "prepare" else 1]
        text = subprocess.check_output([os.environ["SFD"], *command, "--help"], text=True)
        assert {word for word in words if word.startswith("--")} <= set(re.findall(r"--[\w-]+", text)), words


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_resolves():
    links = [(page, link) for page in PAGES for link in re.findall(r'(?:\]\(|src=")([^)"]+)', prose(page))]
    broken = [(page, link) for page, link in links if "://" not in link and not resolves(page, link)]
    assert len(links) > 40 and broken == []


def test_the_docs_are_short():
    words = {page: len(page.read_text().split()) for page in PAGES}
    assert words[ROOT / "README.md"] + words[ROOT / "docs/guide.md"] < 4000
    assert words[ROOT / "docs/guide.md"] < 1500
    assert sum(words.values()) < 17_000
