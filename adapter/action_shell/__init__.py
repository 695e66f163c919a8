"""Let a language model read, change and test one repository, and do nothing else.

Every rule is enforced by the `action-shell` binary. This package starts it and speaks its protocol.
"""

from ._agent import Caps, run
from ._async_shell import AsyncShell
from ._models import AnthropicModel, OpenAIModel
from ._providers import tool_calls, tool_results
from ._repair import repair
from ._result import Result, Step, Usage
from ._send import send
from ._shell import Shell
from ._types import Event, ShellError, ToolCall

__all__ = [
    "AnthropicModel",
    "AsyncShell",
    "Caps",
    "Event",
    "OpenAIModel",
    "Result",
    "Shell",
    "ShellError",
    "Step",
    "ToolCall",
    "Usage",
    "repair",
    "run",
    "send",
    "tool_calls",
    "tool_results",
]
