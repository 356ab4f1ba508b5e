"""The samples are run through the engine, with the vectors that they ship."""

import functools
import json
import subprocess
import sys

import pytest

from turnkeep import Session, Store, samples
from turnkeep.analysis.health import Survey
from turnkeep.analysis.matching import fold, request_text
from turnkeep.errors import InputError
from turnkeep.logs import open_log

each_sample = pytest.mark.parametrize("sample", samples.catalogue(), ids=lambda sample: sample.name)

_WITHOUT_TORCH = """
import sys
from turnkeep import samples

for sample in samples.catalogue():
    session = samples.install(sample.name, False)
    replay = session.engine.replay(session.settings)
    traces = [*replay.traces(), *(replay.ask(question).trace for question in sample.questions)]
    stale = f"{sample.name} lacks vectors: run scripts/build_sample_vectors.py"
    assert not any(trace.retrieval.keyword_only or trace.knowledge.keyword_only for trace in traces), stale
assert "torch" not in sys.modules
"""


@functools.cache
def engine(name):
    return samples.install(name, False, wait=True).engine


def replay(name):
    return engine(name).replay(samples.find(name).settings)


def events(name, kind):
    return [event for trace in replay(name).traces() for event in trace.events if event.kind == kind]


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)


@each_sample
def test_it_is_a_long_plain_log_over_several_days_and_says_that_it_is_fictional(sample):
    log = open_log(sample.path).conversation(0)
    assert not log.left_out
    assert len({message.time.date() for message in log.messages}) > 1
    assert len(replay(sample.name)) >= 40
    assert "fictional" in json.loads(sample.path.read_text("utf-8"))["metadata"]["note"]
    assert "fictional" in sample.conversation().title


@each_sample
def test_a_sliding_window_loses_its_fact_and_balanced_keeps_it(sample):
    lost, kept = (
        engine(sample.name).replay(each).turn(sample.turn) for each in (sample.sliding_window, sample.settings)
    )
    assert fold(sample.fact) not in request_text(lost.request)
    assert fold(sample.fact) in request_text(kept.request)


@each_sample
def test_all_five_panels_have_something_to_show_at_its_telling_turn(sample):
    run = replay(sample.name)
    trace = run.trace(sample.turn)
    assert run.departures(sample.turn)
    assert trace.full_summary.items
    assert trace.retrieval.hits
    assert {"change_topic", "go_back"} <= {event.trigger for event in events(sample.name, "switched")}


def test_the_support_chat_keeps_the_qualifier_with_the_corrected_price():
    text = request_text(replay("support").turn(samples.find("support").turn).request)
    assert "excludes installation and sales tax" in text


def test_the_agent_rolls_back_its_failed_call_and_releases_its_results():
    assert {"rollback", "task_closed"} <= {event.rule for event in events("agent", "evicted")}


def test_the_manuals_citations_name_real_chunks_but_for_one():
    documents = replay("manual").state(-1).application.documents
    chunks = engine("manual").searcher.chunks(documents, samples.find("manual").settings)
    citations = Survey(replay("manual")).citations
    assert {turn: checked.unknown for turn, checked in citations.items() if checked.unknown} == {23: (27,)}
    assert len(chunks) < 27
    assert [chunks[citations[turn].cited[0] - 1].topic for turn in (1, 6, 16)] == ["Loads", "Tyres", "Error codes"]


def test_each_opens_and_answers_its_questions_without_torch():
    done = python(_WITHOUT_TORCH)
    assert done.returncode == 0, done.stderr


def test_an_installed_sample_keeps_its_vectors_in_the_store():
    with Store() as store:
        sample = samples.catalogue()[0]
        session = Session.open(samples.install(sample.name, store).id, store=store, wait=False)
        assert session.settings == sample.settings
        assert not session.engine.replay(session.settings).trace(sample.turn).retrieval.keyword_only


def test_the_launcher_finds_the_bundle_without_heavy_imports():
    code = "import sys, turnkeep.samples as s; print((s.bundle_root() / 'app.py').is_file(), *sys.modules)"
    found, *modules = python(code).stdout.split()
    assert found == "True"
    assert {"numpy", "pydantic", "sqlalchemy", "streamlit"}.isdisjoint(modules)


def test_an_unknown_sample_is_named():
    with pytest.raises(InputError, match="no sample 'nope'"):
        samples.find("nope")
