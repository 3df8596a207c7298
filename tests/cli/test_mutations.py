"""Mutated flags, stages and requests get a result or a plain refusal."""

import http.client
import json
import os
import random
import re
import shlex
import socket
import subprocess

import numpy as np
import pytest
from PIL import Image
from viewer_process import running_viewer

COUNT = 2000 if os.environ.get("PIXACT_TEST_LONG") else 150
NUMBERS = ["0", "-1", "0.5", "33", "4097", "2147483647", "-2147483648", "4294967296", "1e308"]
NUMBERS += ["1e-320", "nan", "inf", "-inf", "-0", "0x10", "1e", "+", "9" * 30, "", "\u0663"]
MARKS = [*",;x[]()|'\"\\=-:%{} \n\t", "--", "\udcff", "||", ",,", "--help"]
STAGES = [
    "resize --size 9x7 --interpolation cubic --keep-channels 1 --onto in.png",
    "resize --size 9x7",
    "thumbnail --size 5",
    "warp --matrix 1,0.2,0,0,1,0,0,0,1 --fill 1,2,3 --size 8x8",
    "warp --corners 1,1,9,2,8,7,0,6",
    "warp --rotate 30",
    "crop --origin 1,2 --size 4x3",
    "convolve --kernel '[[1,2],[3,4]]' --divisor 10 --offset 1",
    "convolve-separable --across 1,2,1 --down 1;2",
    "gaussian-filter --sigma 1.5",
    "box-filter --window 3x5",
    "median-filter --window 3",
    "select-channels --order 2,1,0,-1 --value 9",
    "cast --type u16 --scale 2 --offset 1",
    "clahe --tiles-across 2 --clip-limit 2",
    "canny --low 10 --high 50",
    "combine --other 'in.png' --how add --scale 0.5",
]
COMMANDS = [
    "convert in.png out.jpg --quality 80 --subsampling 4:2:0 --restart-interval 2 --page 0",
    "convert in.png out.jpg --threads 1 --luma-table " + ",".join(["3"] * 64),
    "label in.png out.tif --threshold 99 --min-area 2 --max-area 9 --connectivity 4 --channel 1",
    "histogram in.png --bins 4 --range 0,256",
    "histogram in.png --edges 0,10,200 --plot out.png",
    "surface x^2+y^2+z^2-a out.png --size 6x5 --set a=0.5 --turn 10,20,30 --scale 1 --fov 40",
    "rgb-to-yuv in.png out.yuv --format nv12 --matrix bt709 --range full",
    "yuv-to-rgb in.yuv out.png --format nv12 --matrix bt709 --range full --size 12x10 --frame 0",
    *(re.sub(" ", " in.png out.png ", stage, count=1) for stage in STAGES[1:]),
]


def mutated(text, chance):
    """One number becomes an awkward one, or a mark goes in."""
    numbers = list(re.finditer(r"(?<![a-wyz\d])\d[\d.]*", text))
    if numbers and chance.random() < 0.6:
        start, end = chance.choice(numbers).span()
        return text[:start] + chance.choice(NUMBERS) + text[end:]
    start = chance.randrange(len(text) + 1)
    return text[:start] + chance.choice(MARKS) + text[start + chance.randrange(3) :]


@pytest.fixture
def status_of(tmp_path):
    samples = np.random.default_rng(1).integers(0, 256, (10, 12, 3), np.uint8)
    Image.fromarray(samples).save(tmp_path / "in.png")
    (tmp_path / "in.yuv").write_bytes(samples.tobytes())

    def run(*words):
        command = ["pixact", *words, "--device", "cpu"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
        complaint = result.stderr.decode(errors="replace")
        assert result.returncode in (0, 1, 2), (words, complaint)
        assert complaint.startswith("pixact: ") == (result.returncode != 0), (words, complaint)
        assert not re.search("Sanitizer|runtime error|std::|basic_string|stoi", complaint), words
        return result.returncode

    return run


def test_values_of_flags(status_of):
    chance, statuses = random.Random(1), set()
    commands = [shlex.split(command) for command in COMMANDS]
    for words in commands:
        assert status_of(*words) == 0, words
    for _ in range(COUNT):
        words = list(chance.choice(commands))
        place = chance.choice([i + 1 for i, word in enumerate(words) if word.startswith("--")])
        words[place] = mutated(words[place], chance)
        statuses.add(status_of(*words))
    assert statuses == {0, 1, 2}


def test_the_text_of_stages(status_of):
    chance = random.Random(2)
    texts = [mutated(" | ".join(chance.sample(STAGES, 2)), chance) for _ in range(COUNT)]
    assert {status_of("run", text, "in.png", "-o", "out") for text in texts} == {0, 1, 2}


def test_the_viewers_changes():
    chance, statuses = random.Random(3), set()
    with running_viewer("torus", "--device", "cpu") as viewer:
        state = viewer.state()
        scene = viewer.request("/scene.jsurf")[1].decode()
        del state["info"]
        changes = [{key: value} for key, value in state.items()]
        changes += [{"turn": [10, 20, 30]}, {"zoom": 2}, {"jsurf": scene}]
        for _ in range(COUNT):
            body = mutated(json.dumps(chance.choice(changes)), chance)
            status, answer = viewer.request("/state", body.encode(errors="surrogateescape"))
            assert status in (200, 400) and json.loads(answer), body
            assert viewer.request("/frame.jpg?width=3&height=2&antialias=1")[0] == 200, body
            assert viewer.change(**state)[0] == 200
            statuses.add(status)
    assert statuses == {200, 400}


def test_the_viewers_request_lines_and_headers():
    chance, statuses = random.Random(4), set()
    with running_viewer("torus", "--device", "cpu") as viewer:
        for _ in range(COUNT):
            lines = ["/frame.png?width=3&height=2&antialias=1", "localhost:1", "http://localhost:1"]
            place = chance.randrange(len(lines))
            lines[place] = mutated(lines[place], chance)
            text = "GET {} HTTP/1.1\r\nHost: {}\r\nOrigin: {}\r\n\r\n".format(*lines)
            with socket.create_connection(("127.0.0.1", viewer.port), timeout=30) as link:
                link.sendall(text.encode(errors="surrogateescape"))
                with http.client.HTTPResponse(link) as response:
                    response.begin()
                    assert response.status < 500, text
                    statuses.add(response.status)
        assert viewer.state()["formula"]
    assert statuses >= {200, 400, 403}
