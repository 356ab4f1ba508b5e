from turnkeep.engine import Engine
from turnkeep.messages import Message
from turnkeep.models import ModelHub
from turnkeep.ui.library import trimming

LOG = [
    Message("system", "Be brief."),
    *(Message("assistant" if n % 2 else "user", f"Always answer in French, says note {n}. " * 9) for n in range(41)),
]


def last_turn(settings):
    return Engine(LOG, ModelHub()).replay(settings).turn(21)


def sent(messages):
    return [message.to_openai() for message in messages]


def test_an_application_that_does_not_trim_sends_the_log_as_it_is():
    assert last_turn(trimming.not_at_all()).request["messages"] == sent(LOG)


def test_the_last_messages_are_sent_with_the_system_prompt_and_nothing_else():
    assert last_turn(trimming.last_messages(5)).request["messages"] == sent([LOG[0], *LOG[-5:]])
    assert last_turn(trimming.last_messages(3)).request["messages"] == sent([LOG[0], *LOG[-3:]])


def test_the_last_tokens_are_the_newest_messages_that_fit():
    assert last_turn(trimming.last_tokens(1000)).request["messages"] == sent([LOG[0], *LOG[-9:]])
