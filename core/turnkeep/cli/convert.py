"""`turnkeep convert`: any log as OpenAI chat."""

from turnkeep.cli.options import ConversationNumber, Log
from turnkeep.cli.terminal import say_json


def convert(log: Log, conversation: ConversationNumber = None) -> None:
    """Print each conversation of a log as one line of JSON, in OpenAI chat form."""
    from turnkeep.cli.reading import choose, open_argument
    from turnkeep.logs import to_openai

    file = open_argument(log)
    for number in range(1, len(file.listing) + 1) if conversation is None else [conversation]:
        say_json(to_openai(choose(file, number)))
