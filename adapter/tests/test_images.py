"""An image that a model reads reaches it as an image, and takes an image's room in its window."""

import base64
import json

import pytest
from google.genai import types

from action_shell import Caps, run
from scripted import Say, call, playing
from support import CHECKOUT

PICTURE = (CHECKOUT / "docs/report.png").read_bytes() + bytes(200_000)
BASE64 = base64.b64encode(PICTURE).decode()
BLOCKS = {"openai": "image_url", "openai-responses": "input_image", "anthropic": "image"}


def look(number=0):
    return call("read", {"path": f"{number}.png", "view": "image"})


@pytest.fixture(autouse=True)
def _pictures(workspace):
    for number in range(12):
        (workspace / f"{number}.png").write_bytes(PICTURE)


@pytest.mark.parametrize("format", BLOCKS)
def test_the_model_gets_the_pixels_and_the_result_file_does_not(shell, serve, format):
    server = serve(format, look(), Say("Seen."))
    result = run(shell, "Look.", server.model(), caps=Caps(turns=2, context_tokens=20_000))
    assert f'"type": "{BLOCKS[format]}"' in server.told(1)
    assert BASE64 in server.told(1)
    assert result.usage.compactions == 0
    assert BASE64 not in json.dumps(result.to_dict())


def test_geminis_sdk_takes_the_image(shell):
    (content,) = shell.answer("gemini", look().render("gemini"))
    assert types.Content.model_validate(content).parts[1].inline_data.data == PICTURE


def test_old_images_leave_the_window(shell):
    inner, counts = playing(*map(look, range(12)), Say("Seen.")), []

    def model(messages, tools):
        counts.append(json.dumps(messages).count(BASE64))
        return inner(messages, tools)

    run(shell, "Look.", model, caps=Caps(turns=13, context_tokens=12_000))
    assert len(counts) == 13
    assert 1 <= min(counts[1:]) <= max(counts) < 7
