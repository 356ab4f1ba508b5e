"""Each finding has a conversation that produces it, and a similar one that does not."""

import pytest

from tests.support.health import recorded, recording, replayed, said, small_talk
from turnkeep.analysis.health import SYMPTOMS, findings
from turnkeep.analysis.health.texts import TEXTS
from turnkeep.analysis.recorded import recorded_run
from turnkeep.engine import Engine
from turnkeep.entries import Command, Document, Setup
from turnkeep.messages import Message, ToolCall, Usage
from turnkeep.settings import Settings

ORDER = said("My order number is ZX-40417.", "Thank you, I have found it.")
PRICE = said("How much is the oak desk?", "The oak desk costs $450.")
CORRECTION = said("Are you sure?", "Sorry, the oak desk actually costs $390, not $450.")
PROSE = "The harbour office lies past the old mill, beside a row of tall grey poplars. "
RULES = [
    "Always greet the guest.",
    "Never guess.",
    "Do not use emoji.",
    "Keep it short.",
    "You must cite.",
    "Avoid jokes.",
]
CHINESE_RULES = ["必须先问好。", "不要猜测。", "禁止使用表情。", "请简短回答。", "务必注明出处。", "不得开玩笑。"]
CARE = {
    "Ferns": "A fern is a plant that wants shade, damp soil and a weekly misting with rainwater on its fronds.",
    "Cacti": "A cactus is a plant that wants full sun, gritty compost and almost nothing to drink in winter.",
    "Orchids": "An orchid is a plant that wants bark chips, filtered light and a monthly soak for its roots.",
}
FERN = "How does a fern plant like its soil?"
LIKES = "tea,trains,linen,noodles,maps,jazz,ink,figs,chess,rain,otters,tweed".split(",")


def manual(sections):
    return Setup(documents=(Document("care.md", "\n\n".join(f"# {name}\n{text}" for name, text in sections.items())),))


def tool(name):
    return {"type": "function", "function": {"name": name, "description": "Look it up.", "parameters": {}}}


def calling(name):
    call = Message("assistant", calls=(ToolCall("1", name, "{}"),))
    return [Message("user", "Look."), call, Message("tool", "Sunny.", call_id="1"), Message("assistant", "Sunny.")]


def with_prompts(prompts):
    talk = small_talk(len(prompts))
    return [entry for at, text in enumerate(prompts) for entry in (Setup(system=text), *talk[2 * at : 2 * at + 2])]


def likes(things):
    """An application that adds to memory on every turn."""
    talk = small_talk(len(things))
    return [
        e
        for at, thing in enumerate(things)
        for e in (Command("remember", f"Likes {thing}"), *talk[2 * at : 2 * at + 2])
    ]


def with_reference(text):
    def build(history):
        return [*history[:-1], Message("system", f"Reference documents:\n\n{text}"), history[-1]]

    return build


def cut_by_server(limit):
    """A server that reports what it was sent, up to its limit."""
    talk = small_talk(30)
    sizes = [trace.budget.total for trace in recorded(talk).traces()]
    usages = (Usage(min(size, limit)) for size in sizes)
    return recording([Message(m.role, m.text, usage=next(usages)) if m.role == "assistant" else m for m in talk], list)


def summarising(summary):
    def build(history):
        return history if len(history) < 9 else [Message("system", f"Summary so far:\n{summary}"), *history[-3:]]

    return recording([*PRICE, *CORRECTION, *small_talk(6)], build)


def case(trouble, clean, settings=None, clean_settings=None):
    return trouble, clean or trouble, settings or {}, {**(settings or {}), **(clean_settings or {})}


ASKS_OF_EACH = said(
    "Tell me of the fern.", "Damp.", "And the cactus?", "Dry.", "And the orchid?", "Soak.", FERN, "Damp."
)
CASES = {
    "lost_facts": case(
        [*ORDER, *small_talk(30)], None, {"preset": "sliding-window", "window": 600}, {"preset": "balanced"}
    ),
    "silent_truncation": case(cut_by_server(512), cut_by_server(8000)),
    "cut_replies": case(small_talk(2, finish_reason="length"), small_talk(2, finish_reason="stop")),
    "stale_value": case(summarising("The oak desk costs $450."), summarising("The oak desk costs $390, not $450.")),
    "stale_beside_current": case([*PRICE, *CORRECTION, *small_talk(9)], [*PRICE, *CORRECTION, *small_talk(2)]),
    "refused": case([*small_talk(9), Message("user", "And so?"), Command("overflow")], small_talk(9)),
    "overflow": case(said(PROSE * 80, "I see."), said(PROSE * 8, "I see."), {"window": 1000}),
    "thrashing": case(small_talk(40), None, {"window": 2000, "compress_to": 0.8}, {"compress_to": 0.5}),
    "growing_memory": case(likes(LIKES), [*likes(LIKES[:4]), *small_talk(8)]),
    "heavy_knowledge": case(
        [manual(CARE), *said(FERN, "Damp [1].")],
        [manual(CARE), Setup(system=PROSE * 6), *said(FERN, "Damp [1].")],
        {"knowledge_threshold": 0},
    ),
    "off_topic_chunks": case(
        recording(small_talk(4), with_reference("\n\n".join(CARE.values()))),
        recording(said(*[FERN, "Damp."] * 4), with_reference("\n\n".join(CARE.values()))),
    ),
    "duplicate_chunks": case(
        [
            manual({"Ferns": CARE["Ferns"], "Fern care": CARE["Ferns"].replace("weekly", "daily")}),
            *said(FERN, "Damp [1]."),
        ],
        [manual(CARE), *said(FERN, "Damp [1].")],
        {"knowledge_threshold": 0},
    ),
    "bad_citations": case([manual(CARE), *said(FERN, "Damp [9].")], [manual(CARE), *said(FERN, "Damp [1].")]),
    "system_over_quota": case([Setup(system=PROSE * 20), *ORDER], [Setup(system=PROSE), *ORDER], {"window": 1000}),
    "task_over_quota": case(said(PROSE * 35, "I see."), said(PROSE * 8, "I see."), {"window": 1000}),
    "changing_prefix": case(
        with_prompts([f"You work at a hotel. The time is 10:0{minute}." for minute in range(6)]),
        with_prompts(["You work at a hotel."] * 3 + ["You work at a hostel."] * 3),
    ),
    "reference_in_prefix": case(
        [manual(CARE), *ASKS_OF_EACH], None, {"reference_first": True}, {"reference_first": False}
    ),
    "many_rules": case(
        [Setup(system=" ".join(RULES)), *ORDER], [Setup(system=PROSE * 4 + " ".join(RULES[:5])), *ORDER]
    ),
    "idle_tools": case(
        [Setup(tools=(tool("weather"), tool("stocks"))), *calling("weather"), *small_talk(5)],
        [Setup(tools=(tool("weather"), tool("stocks"))), *calling("weather"), *calling("stocks"), *small_talk(5)],
    ),
}


def found(code, entries, changes, as_recorded=True):
    engine = Engine(entries)
    run = recorded_run(engine) if as_recorded else None
    run = engine.replay(Settings().change({"embedder": "none", **changes})) if run is None else run
    return next((finding for finding in findings(run) if finding.code == code), None)


def test_every_finding_has_a_case_and_every_symptom_a_finding():
    assert CASES.keys() == TEXTS["findings"].keys()
    assert {symptom for finding in TEXTS["findings"].values() for symptom in finding["symptoms"]} == SYMPTOMS.keys()


@pytest.mark.parametrize("code", CASES)
def test_a_finding_comes_from_its_trouble_and_not_from_a_sound_conversation(code):
    trouble, clean, settings, clean_settings = CASES[code]
    finding = found(code, trouble, settings)
    assert finding
    assert 1 <= min(finding.turns) <= max(finding.turns) <= len(Engine(trouble).transcript.turns)
    assert found(code, clean, clean_settings) is None


@pytest.mark.parametrize("code", CASES)
def test_trying_the_remedy_helps(code):
    trouble, _, changes, _ = CASES[code]
    before = found(code, trouble, changes)
    if before.past:
        settings = Settings().change(changes)
        assert settings.change(before.remedy.changes) != settings
        return
    entries = list(before.remedy.rewritten(trouble)) if before.remedy.setup else trouble
    after = found(code, entries, {**changes, **before.remedy.changes}, as_recorded=False)
    assert after is None or len(after.turns) < len(before.turns)


def test_a_system_prompt_past_the_compression_mark_is_named_as_the_cause():
    run = replayed([Setup(system=PROSE * 98), *small_talk(30)], window=2000)
    by_code = {finding.code: finding for finding in findings(run)}
    assert "That alone is past the compression mark of 80%" in by_code["system_over_quota"].detail
    assert sum(any(event.kind == "compressed" for event in trace.events) for trace in run.traces()) <= len(run) // 2
    assert "thrashing" not in by_code or "system prompt" in by_code["thrashing"].detail


def test_a_server_that_cuts_input_silently_gets_a_window_under_its_limit():
    engine = Engine(cut_by_server(1024)[:6] + cut_by_server(512)[6:])
    replay = engine.replay(Settings(embedder="none"))
    finding = findings(replay, recorded_run(engine))[0]
    assert (finding.code, finding.turns[-1], finding.remedy.changes) == ("silent_truncation", 30, {"window": 500})
    assert "the server reported 512" in finding.detail


def test_a_replay_is_never_taken_for_what_a_server_was_sent():
    transcript = [entry for entry in cut_by_server(512) if isinstance(entry, Message)]
    assert found("silent_truncation", transcript, {}) is None


def test_a_changing_value_is_quoted_from_recorded_requests():
    run = recorded(small_talk(6), lambda history: [Message("system", f"Be kind. Request {len(history)}."), *history])
    finding = next(finding for finding in findings(run) if finding.code == "changing_prefix")
    assert finding.turns == (2, 3, 4, 5, 6)
    assert "“Request 11.”" in finding.detail
    assert finding.remedy.setup.system == "Be kind."


def test_reference_text_ahead_of_the_history_is_found_in_recorded_requests():
    def codes(arrange):
        def build(history):
            text = f"Reference documents:\n\n{list(CARE.values())[len(history) % 3]}"
            return arrange(history, Message("system", text))

        return {finding.code for finding in findings(recorded(small_talk(12), build))}

    assert "reference_in_prefix" in codes(lambda history, reference: [reference, *history])
    assert "reference_in_prefix" not in codes(lambda history, reference: [*history[:-1], reference, history[-1]])


def test_rules_are_counted_in_chinese():
    assert "6 rules" in found("many_rules", [Setup(system="".join(CHINESE_RULES)), *ORDER], {}).detail
    assert not found("many_rules", [Setup(system="你是酒店前台。" + "".join(CHINESE_RULES[:5])), *ORDER], {})


def test_a_stale_value_is_found_in_chinese():
    talk = [*said("橡木书桌多少钱？", "橡木书桌是450元。", "确定吗？", "抱歉说错了，是390元。"), *small_talk(4)]
    run = recorded(talk, lambda history: [*history[:2], *history[max(2, len(history) - 3) :]])
    finding = next(finding for finding in findings(run) if finding.code == "stale_value")
    assert finding.turns == (4, 5, 6)
    assert "390元" in finding.detail


def test_a_short_sound_chat_has_no_findings():
    assert findings(replayed([Setup(system="You work at a hotel."), *ORDER, *small_talk(10)])) == []
