"""Live turns for the dashboard, on threads that outlive a page's reruns."""

from turnkeep.chat.answers import Answer, Answers, ask_each
from turnkeep.chat.reply import Reply, active, failure, latest
from turnkeep.chat.tools import DEMO_TOOLS, EXAMPLE_ARGUMENTS, add_call, demo_tools_on, set_demo_tools, unanswered_calls

__all__ = [
    "DEMO_TOOLS",
    "EXAMPLE_ARGUMENTS",
    "Answer",
    "Answers",
    "Reply",
    "active",
    "add_call",
    "ask_each",
    "demo_tools_on",
    "failure",
    "latest",
    "set_demo_tools",
    "unanswered_calls",
]
