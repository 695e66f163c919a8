"""Calls to OpenAI's own patch tool, as calls to `patch`."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..values import Event, Json, ToolCall
from .wire import result_text

_HEADERS = {"create_file": "Add File", "update_file": "Update File", "delete_file": "Delete File"}
_CALL_FIELDS = ("type", "name", "input", "operation", "status")


@dataclass(frozen=True)
class PatchCall(ToolCall):
    """It remembers the item that it came as, because the result must be of the matching type."""

    item: Json = field(default_factory=dict, repr=False)

    def call_item(self) -> Json:
        """Without the item's own id, which the API takes only together with the reasoning before it."""
        kept = {name: value for name, value in self.item.items() if name in _CALL_FIELDS}
        return {**kept, "call_id": self.id}

    def result_item(self, event: Event) -> Json:
        result = {"type": f"{self.item['type']}_output", "call_id": self.id, "output": result_text(event)}
        if self.item["type"] == "apply_patch_call":
            result["status"] = "completed" if event.ok else "failed"
        return result


def is_patch_item(item: Json) -> bool:
    """The built-in tool, or the free-form one that Codex's models are trained on."""
    kind = item.get("type")
    return kind == "apply_patch_call" or (kind == "custom_tool_call" and item.get("name") == "apply_patch")


def read_patch_item(item: Json, cut_off: bool) -> PatchCall:
    diff = _patch_block(item.get("operation") or {}) if item["type"] == "apply_patch_call" else item.get("input")
    return PatchCall(item["call_id"], "patch", {"diff": diff}, cut_off, item)


def _patch_block(operation: Json) -> str:
    """An operation of an unknown type gets a header that `patch` refuses, with an explanation for the model."""
    kind = operation.get("type", "")
    lines = ["*** Begin Patch", f"*** {_HEADERS.get(kind, kind)}: {operation.get('path', '')}"]
    if diff := operation.get("diff"):
        lines.append(diff.removesuffix("\n"))
    return "\n".join([*lines, "*** End Patch\n"])
