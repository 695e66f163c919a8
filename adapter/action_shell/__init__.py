"""Let a language model read, change and test one repository, and do nothing else.

Every rule is enforced by the `action-shell` binary. This package starts it and speaks its protocol.
"""

from .agent.loop import Caps, run
from .agent.repair import repair
from .agent.result import Result, Step, Usage
from .client.async_shell import AsyncShell
from .client.send import send
from .client.shell import Shell
from .providers.sdk import AnthropicModel, OpenAIModel
from .providers.table import tool_calls, tool_results
from .values import Event, ShellError, ToolCall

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
