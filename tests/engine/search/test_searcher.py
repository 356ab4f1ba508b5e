import itertools

import pytest

from tests.support.chats import prompt
from tests.support.searching import CountingModels, ask, block, buried, settings
from tests.support.small_talk import chat, small_talk
from turnkeep.engine import Engine
from turnkeep.models import ModelHub
from turnkeep.settings import Settings
from turnkeep.settings.search import DEFAULT_EMBEDDER

LOG = chat("The spare key is under the heron statue.", "Noted.", *small_talk("en", 120))
VECTORS = settings(embedder="hashing", threshold=0.2)


def test_a_replay_of_the_whole_log_equals_the_live_turns_which_embed_once_each():
    models = CountingModels()
    live, turns = Engine((), models), []
    for message in LOG:
        live.extend([message])
        if message.role == "user":
            turns.append(live.replay(VECTORS).turn(-1))
    whole = Engine(LOG, CountingModels())
    whole.searcher.warm(VECTORS)
    assert list(whole.replay(VECTORS)) == turns
    assert sum(bool(turn.trace.retrieval.hits) for turn in turns) > 10
    assert len(models.calls) == len(turns) - 1
    assert sum(LOG[0].text in call for call in models.calls) == 1


def test_after_warming_a_slider_neither_embeds_nor_scores_again():
    engine = Engine(LOG, models := CountingModels())
    engine.searcher.warm(VECTORS)
    engine.replay(VECTORS).traces()
    misses = engine.searcher.hit_rates()["history searches"].misses
    engine.replay(VECTORS.change({"window": 900, "recency": 0.3, "top_k": 2, "threshold": 0.4})).traces()
    rate = engine.searcher.hit_rates()["history searches"]
    assert (len(models.calls), rate.misses, rate.share) == (1, misses, 0.5)


def test_a_replay_needs_no_vector_that_the_live_turns_did_not_make():
    Engine([*LOG, *chat("Thanks for that.", "An unembedded last reply.")], models := CountingModels()).replay(
        VECTORS
    ).traces()
    assert "Thanks for that." in models.calls[0]
    assert not any("An unembedded last reply." in call for call in models.calls)


def test_a_question_leaves_nothing_in_the_index():
    engine = Engine(LOG, CountingModels())
    first = engine.replay(VECTORS).ask("Where was the spare key?")
    engine.replay(VECTORS).ask("Is the zeppelin ready?")
    engine.extend(chat("Fine weather.", "Yes."))
    assert "heron" in block(first.trace)
    assert not any(hit.parts["keyword"] for hit in engine.searcher.closest("zeppelin", VECTORS))


def test_results_without_a_ready_embedder_are_marked_and_not_kept():
    engine = Engine(LOG, models := CountingModels())
    models.ready = False
    early = engine.replay(VECTORS).ask("Where was the spare key?").trace.retrieval
    models.ready = True
    engine.refresh()
    late = engine.replay(VECTORS).ask("Where was the spare key?").trace.retrieval
    assert (early.keyword_only, early.hits[0].source, early.hits[0].parts["vector"]) == (True, 0, 0)
    assert not late.keyword_only
    assert late.hits[0].parts["vector"] > 0


def test_the_same_question_in_another_session_gets_nothing_of_the_first():
    models = CountingModels()
    other = chat("The spare key is in the blue teapot.", "Noted.", *small_talk("en", 120))
    texts = [prompt(Engine(log, models).replay(VECTORS).ask("Where was the spare key?")) for log in (LOG, other)]
    assert ["heron" in text for text in texts] == [True, False]


def test_turns_that_retrieve_different_passages_start_the_same():
    replay = buried("The kayak is red.", "Noted.", "The tandem is green.", "Noted.").replay(settings())
    first, second = (replay.ask(text) for text in ("The kayak sank.", "The tandem broke."))
    assert first.trace.retrieval.sources != second.trace.retrieval.sources
    assert first.request["messages"][:-1] == second.request["messages"][:-1]


def test_retrieved_text_lives_for_one_turn():
    engine = Engine([*LOG, *chat("Where was the spare key?", "By the pond.", "Lovely weather.")])
    assert ["heron" in prompt(engine.replay(settings()).turn(number)) for number in (-2, -1)] == [True, False]


def test_any_message_can_be_explained_however_far_down():
    engine, chosen = Engine([*LOG, *chat("The key to glaciers, jazz, comets and tides")]), settings(threshold=0.9)
    trace = engine.replay(chosen).trace(-1)
    explained = (engine.searcher.explain(id, trace, chosen, engine.meter(chosen.tokenizer)) for id in range(len(LOG)))
    held = {slot.message for slot in trace.slots}
    hits = sorted((hit for hit in explained if hit and hit.source not in held), key=lambda hit: hit.rank)
    assert len(hits) > 2 * len(trace.retrieval.near_misses) > 0
    assert all(hit.cut == "threshold" for hit in hits)
    assert all(better.score >= worse.score - 1e-3 for better, worse in itertools.pairwise(hits))


def test_the_first_message_of_a_log_has_nothing_to_search():
    assert Engine(LOG[:1]).replay(Settings.preset("layered", embedder="none")).trace(1).retrieval.tokens == 0


@pytest.mark.parametrize(
    ("said", "question", "language"),
    [
        ("I get terribly seasick on boats.", "Can you recommend a cruise or a ferry trip?", "en"),
        ("我一坐船就晕得厉害。", "Can you recommend a cruise or a ferry trip?", "zh"),
    ],
)
def test_the_real_embedder_finds_a_statement_that_shares_no_word(said, question, language):
    engine = Engine(chat(said, "I see.", *small_talk(language, 60)), ModelHub())
    hit = ask(engine, question, embedder=DEFAULT_EMBEDDER).retrieval.hits[0]
    assert (hit.text, hit.parts["keyword"]) == (said, 0)
    assert hit.parts["personal"] > 0
    assert said not in block(ask(engine, question, embedder=DEFAULT_EMBEDDER, vector_weight=0))
