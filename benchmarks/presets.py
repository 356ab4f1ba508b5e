"""What each preset saves, how small its summary is, and how many key values the summary keeps.

Every labelled conversation is replayed under each preset at the preset's own window, with keyword search only.

- Tokens saved: all requests of a run, against sending the whole history on every turn.
- Summary size: the tokens that compressions added to the summary, against the tokens of the messages that they folded.
- Retained: the amounts, dates and ids in folded user and assistant messages that stand, exactly as written, in the
  summary or the memory just after that compression. They are found by the plain patterns below, which share nothing
  with the engine's reader. Raw tool results are meant to leave, and are not counted.

Size and retention are taken over the compressions that left the summary under its cap. The last column is retention
over all compressions, where the cap decides.
"""

import re
from collections import Counter
from pathlib import Path

from benchmarks.common import chat, table
from turnkeep.analysis.cost import cost
from turnkeep.engine.engine import Engine
from turnkeep.engine.replay import Replay
from turnkeep.logs import open_log
from turnkeep.settings import Settings, presets
from turnkeep.trace import Compressed, Revised

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_KEY_VALUE = re.compile(
    "|".join(
        [
            r"[$€£¥]\d+(?:[,.]\d+)*",
            r"\d+(?:[,.]\d+)* ?(?:元|块|dollars|euros|%)",
            r"\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4}|\d\d?月\d\d?[日号]",
            rf"{_MONTH} \d\d?(?!\d)|\d\d? {_MONTH}",
            r"(?<![A-Za-z\d_])[A-Z]{1,5}-?\d{3,}[A-Z\d]*",
            r"(?<![\d.])(?:\d{3,4}-)?\d{7,}",
        ]
    )
)
_HEADINGS = ["Preset", "Window", "Tokens saved", "Summary size", "Retained", "Values", "Retained, cap included"]


def run(data: Path | None) -> str:
    folders = sorted(path for path in data.iterdir() if path.is_dir()) if data else []
    sets = {f.name: [open_log(path).conversation(0).entries for path in sorted(f.glob("*.json"))] for f in folders}
    tables = []
    for name, logs in (sets or {"generated": [chat(1000, seed) for seed in range(3)]}).items():
        engines = [Engine(entries) for entries in logs]
        tables.append(f"**{name}**\n\n{table(_HEADINGS, [_row(preset, engines) for preset in presets()])}")
    return "\n\n".join(tables)


def measure(replay: Replay) -> Counter[str]:
    """The sums that a row is made of."""
    spent = cost(replay)
    totals = Counter(sent=spent.tokens, everything=spent.everything)
    messages = replay.transcript.messages
    for trace in replay.traces():
        folds = [event for event in trace.events if isinstance(event, Compressed)]
        if not folds:
            continue
        revisions = (event for event in trace.events if isinstance(event, Revised) and event.section == "summary")
        capped = any(dropped.rule == "cap" for revision in revisions for dropped in revision.dropped)
        spoken = {id for fold in folds for id in fold.messages if messages[id].role != "tool"}
        values = {value for id in spoken for value in _KEY_VALUE.findall(messages[id].text)}
        held = trace.full_summary.text + replay.state(trace.turn).memory.text
        kept = sum(value in held for value in values)
        totals.update(all_values=len(values), all_kept=kept)
        if not capped:
            added = sum(fold.tokens_after - fold.tokens_before for fold in folds)
            totals.update(values=len(values), kept=kept, added=added, source=sum(fold.source_tokens for fold in folds))
    return totals


def _row(preset: str, engines: list[Engine]) -> list[object]:
    settings, totals = Settings.preset(preset, embedder="none"), Counter[str]()
    for engine in engines:
        totals.update(measure(engine.replay(settings, keep=False)))
    return [
        preset,
        f"{settings.window:,}",
        _share(totals["everything"] - totals["sent"], totals["everything"]),
        _share(totals["added"], totals["source"]),
        _share(totals["kept"], totals["values"]),
        totals["values"] or "–",
        _share(totals["all_kept"], totals["all_values"]),
    ]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.1%}" if whole else "–"
