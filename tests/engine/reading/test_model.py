import pytest

from tests.support.writers import ScriptedWriter
from turnkeep.engine.reading.model import classify_with
from turnkeep.errors import ModelError
from turnkeep.messages import Message
from turnkeep.settings import Settings


def test_a_model_assigns_a_class_by_calling_a_function():
    writer = ScriptedWriter('{"class": "A"}')
    assert classify_with(writer, Message("user", "The blue one it is."), Settings()) == "A"
    assert writer.tools[0]["function"]["name"] == "set_class"


@pytest.mark.parametrize("answer", [ModelError("down"), "", "A, I think", '{"class": "D"}', "[]"])
def test_the_rules_decide_when_the_model_gives_no_class(answer):
    assert classify_with(ScriptedWriter(answer), Message("user", "Hello"), Settings()) is None
