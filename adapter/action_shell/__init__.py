"""Let a language model read, change and test one repository, and do nothing else.

Every rule is enforced by the `action-shell` binary. This package starts it and speaks its protocol. Only the names
in `__all__` are public. Each layer uses only those before it: `values`, `providers`, `client`, `agent`, `review`,
`runs`, `batch`, `cli`.
"""

from .agent.caps import Caps
from .agent.proposals import Proposal
from .agent.repair import repair
from .agent.result import Result, State, Step, StepHook, Usage
from .agent.workspace_copy import fork
from .batch.api import batch
from .batch.tally import BatchResult
from .client.async_shell import AsyncShell
from .client.options import Options
from .client.send import send
from .client.shell import Shell
from .providers.anthropic import AnthropicModel
from .providers.convert import tool_calls, tool_results
from .providers.model import Model
from .providers.openai import OpenAIModel
from .providers.wire import Format
from .review.panel import Panel
from .review.result import Review
from .review.review import review
from .runs.run import run
from .values import Event, ShellError, ToolCall

__all__ = [
    "AnthropicModel",
    "AsyncShell",
    "BatchResult",
    "Caps",
    "Event",
    "Format",
    "Model",
    "OpenAIModel",
    "Options",
    "Panel",
    "Proposal",
    "Result",
    "Review",
    "Shell",
    "ShellError",
    "State",
    "Step",
    "StepHook",
    "ToolCall",
    "Usage",
    "batch",
    "fork",
    "repair",
    "review",
    "run",
    "send",
    "tool_calls",
    "tool_results",
]
