"""What the engine says just before the user's words: ephemeral notes, repeated rules and the closing line."""

from turnkeep.engine import summary, tags
from turnkeep.engine.draft import Draft
from turnkeep.engine.triggers import take
from turnkeep.trace import Reminded

CLOSING_LINE = "If what you need is not above, say what is missing instead of guessing.\n"
_REMINDER_SHARE = 0.08


def add(draft: Draft, *, plain: bool) -> None:
    state, settings = draft.state, draft.moment.settings
    if state.notes and not plain:
        draft.notes = tags.block("notes", state.notes)
    if not plain:
        _remind(draft)
    if settings.closing_line or state.application.documents:
        draft.preface += CLOSING_LINE


def _remind(draft: Draft) -> None:
    state, settings = draft.state, draft.moment.settings
    if settings.remind_on_drift and state.drift:
        reason = "The user corrected the assistant, or a reply broke a rule."
    elif settings.remind_every and state.rounds % settings.remind_every == 0:
        reason = f"Standing rules are repeated every {settings.remind_every} turns."
    else:
        return
    rules = [rule for rule in summary.standing_rules(state) if state.task not in rule.sources]
    room = int(state.frame.room * _REMINDER_SHARE)
    count = draft.moment.meter.text
    chosen = take(rules, room, lambda rule: count(rule.text))
    if sum(count(rule.text) for rule in chosen) > room:
        chosen.pop()
    if chosen:
        draft.preface = tags.block("reminder", [rule.text for rule in chosen], "The user's standing rules:")
        draft.events.append(Reminded(tuple(chosen), reason))
