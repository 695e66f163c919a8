"""Schemas, calls and results, against the types of the providers' own SDKs."""

import json
import re

import jsonschema
import pytest
from anthropic import types as anthropic
from google.genai import types as gemini
from openai.types import chat, responses
from openai.types.responses.response_input_param import FunctionCallOutput
from pydantic import TypeAdapter

from action_shell import Event, Shell, ToolCall, run, tool_calls, tool_results
from scripted import Say, call, playing
from support import BUGGY, FIX, command

DEFINITIONS = {
    "openai": chat.ChatCompletionFunctionToolParam,
    "openai-responses": responses.FunctionToolParam,
    "anthropic": anthropic.ToolParam,
}
RESULTS = {
    "openai": chat.ChatCompletionToolMessageParam,
    "openai-responses": FunctionCallOutput,
    "anthropic": anthropic.ToolResultBlockParam,
}
AS_SDK_OBJECT = {
    "openai": chat.ChatCompletion.model_validate,
    "openai-responses": lambda fields: responses.Response.construct(**fields),
    "anthropic": anthropic.Message.model_validate,
    "gemini": gemini.GenerateContentResponse.model_validate,
}
TWO_CALLS = Say("Looking.", [("read", {"path": "calc.py"}), ("read", {"path": "missing.py"})])


def assert_fits(typed_dict, value):
    """Validation drops keys that the type lacks, so an equal result means that it had them all."""
    assert TypeAdapter(typed_dict).validate_python(value) == value


@pytest.fixture
def all_tools(workspace, config):
    with Shell(workspace, config=config(command("test", ["true"]), command("lint", ["true"]))) as shell:
        yield shell.tools


@pytest.mark.parametrize("format", DEFINITIONS)
def test_definitions_fit_the_sdk(all_tools, format):
    assert len(all_tools(format)) == len(all_tools()) == 11
    for tool in all_tools(format):
        assert_fits(DEFINITIONS[format], tool)


@pytest.mark.filterwarnings("error")  # an unknown enum value only warns
def test_definitions_fit_geminis_sdk(all_tools):
    declarations = gemini.Tool(function_declarations=all_tools("gemini")).function_declarations
    assert [declared.name for declared in declarations] == [tool["name"] for tool in all_tools()]
    for declared in declarations:
        assert declared.parameters.type == gemini.Type.OBJECT
        assert all(field.type and field.description for field in declared.parameters.properties.values())


def test_definitions_are_valid_json_schema_and_admit_real_calls(all_tools):
    schemas = {tool["name"]: tool["parameters"] for tool in all_tools("json-schema")}
    for name, schema in schemas.items():
        assert re.fullmatch(r"\w{1,64}", name)
        assert not {"oneOf", "anyOf", "allOf", "$ref"} & schema.keys()
        jsonschema.Draft202012Validator.check_schema(schema)
    for arguments in (FIX, {"edits": [FIX]}, {"diff": "..."}):
        jsonschema.validate(arguments, schemas["patch"])
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"line": 1}, schemas["read"])


def test_openai_definitions_are_strict_only_if_they_can_be(all_tools):
    for tool in [*all_tools("openai-responses"), *(tool["function"] for tool in all_tools("openai"))]:
        if tool.get("strict"):
            assert set(tool["parameters"]["required"]) == tool["parameters"]["properties"].keys()
            assert tool["parameters"]["additionalProperties"] is False


@pytest.mark.parametrize("format", AS_SDK_OBJECT)
def test_objects_and_dicts_give_the_same_calls(format):
    wire = TWO_CALLS.render(format)
    sdk_object = AS_SDK_OBJECT[format](wire)
    calls = tool_calls(format, wire)
    assert [(each.id, each.name, each.cut_off) for each in calls] == [("call_0", "read", False)] * 2
    assert tool_calls(format, sdk_object) == tool_calls(format, sdk_object.model_dump()) == calls
    assert wire == TWO_CALLS.render(format)


def test_a_message_alone_will_do():
    parts = {
        "openai": lambda response: response.choices[0].message,
        "openai-responses": lambda response: response.output,
        "anthropic": lambda response: response.content,
        "gemini": lambda response: response.candidates[0].content,
    }
    for format, part in parts.items():
        response = AS_SDK_OBJECT[format](TWO_CALLS.render(format))
        assert tool_calls(format, part(response)) == tool_calls(format, response)


@pytest.mark.parametrize("format", AS_SDK_OBJECT)
def test_only_the_last_call_of_a_cut_reply_is_cut_off(format):
    cut = AS_SDK_OBJECT[format](Say(calls=TWO_CALLS.calls, cut_off=True).render(format))
    assert [each.cut_off for each in tool_calls(format, cut)] == [False, True]


@pytest.mark.parametrize("format", RESULTS)
def test_results_fit_the_sdk(shell, format):
    results = shell.answer(format, TWO_CALLS.render(format))
    if format == "anthropic":
        results = results[0]["content"]
        assert [result["is_error"] for result in results] == [False, True]
    assert len(results) == 2
    for result in results:
        assert TypeAdapter(RESULTS[format]).validate_python(result).keys() == result.keys()
    assert BUGGY in results[0].values()
    assert "not_found" in json.dumps(results[1])


def test_results_fit_geminis_sdk(shell):
    [message] = shell.answer("gemini", TWO_CALLS.gemini())
    found, missing = (part.function_response for part in gemini.Content.model_validate(message).parts)
    assert (found.id, found.name, found.response) == ("call_0", "read", {"output": BUGGY})
    assert "not_found" in missing.response["error"]


@pytest.mark.parametrize("format", AS_SDK_OBJECT)
def test_a_reply_without_calls_needs_no_answer(shell, format):
    assert shell.answer(format, Say("Done.").render(format)) == []


@pytest.mark.parametrize("format", AS_SDK_OBJECT)
def test_another_providers_response_is_not_taken_for_done(format):
    for other in AS_SDK_OBJECT.keys() - {format}:
        with pytest.raises(ValueError, match=f"in the {format} format"):
            tool_calls(format, TWO_CALLS.render(other))


def test_an_empty_output_is_not_an_empty_message():
    [message] = tool_results("openai", [(ToolCall("1", "search"), Event("ok", ""))])
    assert message["content"] == "(empty)"


def test_reasoning_and_signatures_go_back_unchanged(shell):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}
    first = call("patch", FIX).anthropic()
    first["content"].insert(0, thinking)
    seen = []

    def model(messages, tools):
        seen.append(messages)
        return anthropic.Message.model_validate(first) if len(seen) == 1 else "Done."

    assert run(shell, "Fix it.", model, format="anthropic").state == "completed"
    assert seen[1][1]["content"][0] == thinking


def test_the_loop_speaks_gemini(shell):
    model = playing(Say("Done."), call("patch", FIX), Say("Done."), format="gemini")
    result = run(shell, "Fix it.", model, format="gemini")
    assert (result.state, result.usage.input_tokens) == ("completed", 300)
    roles = [gemini.Content.model_validate(message).role for message in model.seen[-1]]
    assert roles == ["user", "model", "user", "model", "user"]
