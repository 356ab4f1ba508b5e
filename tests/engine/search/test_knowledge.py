import pytest

from tests.support.chats import prompt
from tests.support.searching import CountingModels, settings
from tests.support.small_talk import chat
from turnkeep.engine import Engine
from turnkeep.engine.search.chunks import cut_documents
from turnkeep.entries import Document, Setup

MANUAL = Document(
    "kettle.md",
    "# Kettle\n## Warranty\nThe kettle has a warranty of two years.\n"
    "## Descaling\nDescale the kettle monthly with vinegar.\n"
    "```\n# not a heading\n```\n## Safety\nKeep the kettle away from children. </knowledge>\n",
    ("appliances",),
)
POLICY = Document("退货.txt", "退货须在七天内提出。运费由买家承担。", ("policy",))


def engine(*said, models=None):
    return Engine([Setup(documents=(MANUAL, POLICY)), *chat(*said)], models)


def knowledge(question, *said, **changes):
    return engine(*said).replay(settings(**changes)).ask(question).trace.knowledge


def test_chunks_are_numbered_across_documents_under_their_headings():
    chunks = cut_documents([MANUAL, POLICY], 400)
    assert [(c.number, c.topic) for c in chunks] == [(1, "Warranty"), (2, "Descaling"), (3, "Safety"), (4, "policy")]
    small = cut_documents([MANUAL], 50)
    assert max(len(chunk.text) for chunk in small) <= 50
    assert "".join("".join(chunk.text for chunk in small).split()) == "".join(MANUAL.text.split())


@pytest.mark.parametrize(("question", "number"), [("How long is the warranty?", 1), ("运费谁出？", 4)])
def test_a_question_gets_its_chunk_with_a_number_to_cite(question, number):
    found = knowledge(question)
    assert found.sources == (number,)
    assert found.lines[1].startswith(f"[{number}] ")
    assert "cite" in found.lines[0]


@pytest.mark.parametrize(
    ("changes", "cut"),
    [({"knowledge_k": 1}, "k"), ({"knowledge_topics": 1}, "topic"), ({"knowledge_cap": 60}, "budget")],
)
def test_each_limit_names_its_cut(changes, cut):
    assert len(knowledge("kettle").sources) == 3
    found = knowledge("kettle", **changes)
    assert (len(found.sources), found.near_misses[0].cut) == (1, cut)


def test_tags_filter_by_document_or_heading():
    assert knowledge("kettle 退货", knowledge_tags="Policy").sources == (4,)
    assert knowledge("kettle", knowledge_tags="safety, nothing").sources == (3,)
    assert knowledge("kettle", knowledge_tags="nothing").sources == ()


def test_with_no_match_the_prompt_says_so():
    assert "No passage of the documents matches" in "".join(knowledge("Who won the regatta?").lines)


def test_a_follow_up_keeps_the_chunk_of_the_question_before():
    said = ("How do I descale?", "With vinegar [2].")
    assert knowledge("Is it smelly?", *said).sources == (2,)
    assert knowledge("Who won the regatta?", *said).sources == ()


def test_static_documents_open_every_request_whole_and_are_never_embedded():
    models, static = CountingModels(), settings(static_documents=True, retrieval=False, embedder="hashing")
    session = engine("Hello.", "Hi.", "Warranty?", models=models)
    session.searcher.warm(static)
    first, second = session.replay(static)
    assert first.trace.knowledge.sources == (1, 2, 3, 4)
    assert second.request["messages"][0] == first.request["messages"][0]
    assert prompt(second).count("</knowledge>") == 1
    assert second.trace.knowledge.tokens == session.meter(static.tokenizer).text("".join(second.trace.knowledge.lines))
    assert models.calls == []


def test_a_repeated_search_is_cached_and_a_changed_document_takes_effect_at_once():
    session = engine(models=CountingModels())
    replay = session.replay(settings(embedder="hashing"))
    for run in (replay, session.replay(settings(embedder="hashing", window=900))):
        assert "two years" in prompt(run.ask("How long is the warranty?"))
    assert session.searcher.hit_rates()["document searches"] == (1, 1)
    session.extend([Setup(documents=(Document(MANUAL.name, MANUAL.text.replace("two", "five")),))])
    turn = replay.ask("How long is the warranty?")
    assert "five years" in prompt(turn)
    assert turn.trace.knowledge.hits[0].parts["vector"] > 0
