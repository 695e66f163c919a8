"""How replies are read: what is no final answer, what goes back as it came, what it costs, and OpenAI's patch tool."""

import re
from dataclasses import replace

import pytest
from openai.types.responses.response_input_item_param import ApplyPatchCallOutput
from pydantic import TypeAdapter

from action_shell import Event, run, tool_calls
from action_shell.providers.prices import check_prices, token_cost
from action_shell.providers.table import wire_format
from action_shell.providers.transcript import ModelTurn, Transcript, UserMessage
from action_shell.providers.wire import read_response
from canned import Answer, CannedServer, refusal
from scripted import FORMATS, Say, call
from support import BUGGY, CHECKOUT, FIX, FIXED

DONE = Say("Done.")
UPDATE = {"type": "update_file", "path": "calc.py", "diff": "@@\n-    return a - b\n+    return a + b\n"}


def read(format, response):
    return read_response(wire_format(format), response)


def chat(finish_reason="stop", **message):
    return {"choices": [{"finish_reason": finish_reason, "message": {"role": "assistant", **message}}]}


def said(text, phase):
    return Say(text).openai_responses()["output"][0] | {"phase": phase}


def gemini(reason, *parts):
    return {"candidates": [{"finishReason": reason, "content": {"role": "model", "parts": list(parts)}}]}


def patch_item(operation, call_id="p"):
    return {"type": "apply_patch_call", "id": "i", "call_id": call_id, "status": "completed", "operation": operation}


@pytest.mark.parametrize(
    ("format", "answer", "cause"),
    [
        *((format, refusal(200, "fell over"), "fell over") for format in FORMATS),
        *((format, Answer("<html>Sign in</html>", 200, "text/html"), "not JSON") for format in FORMATS),
        ("openai", {"choices": [chat("error", content="Half")["choices"][0] | {"error": "fell over"}]}, "fell over"),
        ("openai", chat("error", content="Done."), "'error'"),
        ("openai", chat("insufficient_system_resource", content="Done."), "insufficient"),
        ("openai", chat("content_filter", content="Done."), "refused"),
        ("openai-responses", DONE.openai_responses() | {"status": "cancelled"}, "cancelled"),
        ("anthropic", DONE.anthropic() | {"stop_reason": "refusal"}, "refused"),
        ("gemini", gemini("SAFETY"), "refused"),
        ("gemini", gemini("MISSING_THOUGHT_SIGNATURE"), "signature"),
    ],
)
def test_a_failure_with_status_200_is_not_done_though_the_tests_pass(shell, format, answer, cause):
    with CannedServer(format, call("patch", FIX), answer) as server:
        result = run(shell, "Fix add.", server.model())
    assert (result.state, result.changed_files) == ("failed", ["calc.py"])
    assert cause in result.summary


@pytest.mark.parametrize(
    ("format", "response"),
    [
        ("openai", chat(content="", reasoning="Hm.")),
        ("openai", chat("model_length", content="So")),
        ("openai", chat("tool_calls", content=None)),
        ("openai-responses", {"output": [said("I will look.", "commentary")]}),
        ("openai-responses", {"output": [{"type": "reasoning", "id": "r", "summary": []}]}),
        ("openai-responses", {"output": [{"type": "shell_call", "call_id": "s"}]}),
        ("anthropic", {"content": [{"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}]}),
        ("anthropic", call("list").anthropic() | {"stop_reason": "schema_enforcement_failed"}),
        ("gemini", gemini("STOP", {"text": "Hm.", "thought": True})),
        *(("gemini", gemini(reason)) for reason in ("OTHER", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL")),
    ],
)
def test_these_are_neither_answers_nor_refusals(format, response):
    reply = read(format, response)
    assert (bool(reply.go_on), reply.refused, reply.calls) == (True, False, [])


def test_the_answer_leaves_out_the_commentary_which_goes_back_with_its_phase():
    items = [said("I will look.", "commentary"), said("Done.", "final_answer")]
    reply = read("openai-responses", {"output": items})
    assert (reply.text, reply.go_on, reply.native) == ("Done.", None, items)


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_content": ""},
        {"reasoning": "Hm."},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "x", "id": None}]},
        {"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}]},
    ],
)
def test_chats_reasoning_goes_back_as_it_came(shell, fields):
    first = call("patch", FIX).openai()
    message = first["choices"][0]["message"]
    message |= fields
    with CannedServer("openai", first, DONE) as server:
        assert run(shell, "Fix add.", server.model()).state == "completed"
    assert server.requests[1]["messages"][1] == message


def test_the_docs_gemini_model_gets_its_tools_and_signatures(workspace, monkeypatch, capsys):
    first = call("patch", FIX).gemini()
    first["candidates"][0]["content"]["parts"][0]["thoughtSignature"] = "c2ln"
    [code] = re.findall(r"```python\n(from google.*?)```", (CHECKOUT / "docs/providers.md").read_text(), re.DOTALL)
    with CannedServer("gemini", first, DONE) as server:
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        monkeypatch.setenv("GOOGLE_API_KEY", "unused")
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "false")
        exec(code.replace("samples/workspace", str(workspace)), {})
    assert capsys.readouterr().out == "completed\n"
    assert "patch" in [each["name"] for each in server.requests[0]["tools"][0]["functionDeclarations"]]
    assert server.requests[1]["contents"][1] == first["candidates"][0]["content"]


def test_another_models_call_reaches_gemini_with_the_stand_in_signature():
    transcript = Transcript()
    transcript.add(UserMessage("Look."))
    transcript.add(ModelTurn(read("openai", call("list").openai()), [Event("ok", "a")]))
    with CannedServer("gemini", DONE) as server:
        server.model()(transcript.messages(wire_format("gemini")), [])
    assert server.requests[0]["contents"][1]["parts"][0]["thoughtSignature"] == "skip_thought_signature_validator"


CACHED = {"cached_tokens": 70, "cache_write_tokens": 20}


@pytest.mark.parametrize(
    ("format", "usage", "written"),
    [
        ("openai", {"prompt_tokens": 100, "prompt_tokens_details": CACHED}, 20),
        ("openai", {"prompt_tokens": 100, "prompt_cache_hit_tokens": 70}, 0),
        ("openai-responses", {"input_tokens": 100, "input_tokens_details": CACHED}, 20),
        ("anthropic", {"input_tokens": 10, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 20}, 20),
        ("gemini", {"promptTokenCount": 100, "cachedContentTokenCount": 70}, 0),
    ],
)
def test_cached_tokens_are_a_part_of_the_input(format, usage, written):
    with CannedServer(
        format, DONE.render(format) | {"usageMetadata" if format == "gemini" else "usage": usage}
    ) as server:
        reply = read(format, server.model()([wire_format(format).user_message("Hello.")], []))
    assert (reply.input_tokens, reply.cache_read_tokens, reply.cache_write_tokens) == (100, 70, written)


@pytest.mark.parametrize(("prices", "cost"), [((10, 50), 470), ((10, 50, 5), 750), ((10, 50, 0, 20), 550)])
def test_cached_tokens_have_their_own_prices(prices, cost):
    assert token_cost(prices, 100, 1, 70, 20) == pytest.approx(cost / 1e6)


@pytest.mark.parametrize("prices", [(1,), (1, -1), (1, float("nan")), (1,) * 5])
def test_bad_prices_are_refused(prices):
    with pytest.raises(ValueError, match="prices must be"):
        check_prices(prices)


def test_each_operation_of_apply_patch_is_carried_out_under_the_shells_rules(shell, workspace):
    operations = [
        UPDATE,
        {"type": "create_file", "path": "new/a b.txt", "diff": "+one\n+\n+two"},
        {"type": "create_file", "path": "empty.txt", "diff": ""},
        {"type": "delete_file", "path": "test_calc.py"},
        {"type": "create_file", "path": "../outside.txt", "diff": "+x\n"},
        {"type": "polish_file", "path": "calc.py"},
    ]
    results = shell.answer("openai-responses", [patch_item(each, str(n)) for n, each in enumerate(operations)])
    assert [TypeAdapter(ApplyPatchCallOutput).validate_python(result) for result in results] == results
    assert [result["status"] for result in results] == ["completed"] * 4 + ["failed"] * 2
    texts = [(workspace / name).read_text() for name in ("calc.py", "new/a b.txt", "empty.txt")]
    assert texts == [FIXED, "one\n\ntwo\n", ""]
    assert not (workspace / "test_calc.py").exists()
    assert results[4]["output"].startswith("path_escape")


def test_a_patch_that_was_cut_off_is_not_applied(shell, workspace):
    [result] = shell.answer("openai-responses", {"status": "incomplete", "output": [patch_item(UPDATE)]})
    assert (result["status"], (workspace / "calc.py").read_text()) == ("failed", BUGGY)


BLOCK = f"*** Begin Patch\n*** Update File: calc.py\n{UPDATE['diff']}*** End Patch\n"
FREE_FORM = {"type": "custom_tool_call", "call_id": "p", "name": "apply_patch", "input": BLOCK}


@pytest.mark.parametrize("item", [patch_item(UPDATE), FREE_FORM], ids=["built-in", "free-form"])
def test_a_patch_call_is_paired_with_a_result_of_its_own_type(shell, item):
    with CannedServer("openai-responses", {"output": [item]}, DONE) as server:
        assert run(shell, "Fix add.", server.model()).state == "completed"
    _, sent, result = server.requests[1]["input"][:3]
    assert (sent, result["type"], result["call_id"]) == (item, f"{item['type']}_output", "p")

    rewritten = Transcript()
    rewritten.add(ModelTurn(replace(read("openai-responses", [item]), format="", native=[]), [Event("ok", "a")]))
    sent, result = rewritten.messages(wire_format("openai-responses"))
    assert (f"{sent['type']}_output", sent["call_id"]) == (result["type"], result["call_id"])


def test_chats_free_form_patch_is_a_patch():
    response = chat(tool_calls=[{"id": "p", "type": "custom", "custom": {"name": "apply_patch", "input": BLOCK}}])
    assert [(each.name, each.arguments) for each in tool_calls("openai", response)] == [("patch", {"diff": BLOCK})]
