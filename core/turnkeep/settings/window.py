"""Settings for the recent window, for when it is compressed, and for modes."""

from typing import Literal

from turnkeep.settings.field import Group, count, setting, share, tokens


class WindowSettings(Group):
    """Recent window"""

    keep_last: int = count(5, "Last messages", "How many of the newest messages stay whatever their class.", 30)
    max_rounds: int = count(0, "Round limit", "The most earlier rounds in the window; 0 for no limit.")
    max_messages: int = count(0, "Message limit", "The most earlier messages in the window; 0 for no limit.", 100)
    by_class: bool = setting(True, "Evict by class", "Evict small talk before facts. Off: strictly oldest first.")
    classifier: Literal["rules", "model"] = setting(
        "rules", "Classifier", "Who assigns classes on live turns: local rules, or the chat model."
    )
    promote: Literal["nothing", "code", "conclusions"] = setting(
        "nothing", "Also class A", "Identifiers, paths and code constraints, or conclusions drawn from tools."
    )
    fold_old: Literal["never", "at_compression", "at_once"] = setting(
        "at_compression", "Fold old history", "When history past the age limit folds into the summary."
    )
    fold_hours: int = setting(24, "Age limit", "Hours after which history is old.", ge=1, le=10**6, slider=(1, 168, 1))


class TriggerSettings(Group):
    """Compression triggers"""

    compress_at: float = share(0.8, "Compress at", "Share of their allowance at which recent turns are compressed.")
    compress_to: float = share(0.6, "Compress to", "Share of a limit that is left after passing it.")
    trigger_a_leaving: int = count(
        3, "Class A leaving", "Compress when more class A messages than this are next to leave; 0 for off.", 20
    )
    trigger_a_share: float = share(0.6, "Class A share", "Compress when class A has more of the window; 0 for off.")
    trigger_a_burst: int = count(3, "Class A burst", "Compress when so many of the last 5 are class A; 0 for off.", 5)
    trigger_rounds: int = count(0, "Fold at rounds", "Compress when the window has more rounds than this; 0 for off.")
    trigger_tokens: int = tokens(0, "Fold at size", "Compress when history has more tokens; 0 for off.", 32000, 500)
    fold_to_rounds: int = count(10, "Fold to rounds", "Rounds that are left after folding at rounds or at size.")


class ModeSettings(Group):
    """Modes"""

    mode: Literal["auto", "plain", "light", "chat", "recall"] = setting(
        "auto", "Mode", "Force a mode, or let the engine choose one after the search."
    )
    start_plain: bool = setting(
        False, "Start plain", "Send no history until the user refers back or asks for context mode."
    )
    recall_tokens: int = tokens(
        3600, "Recall room", "In recall mode, the summary and older turns lend until retrieval has this many tokens."
    )
    recall_summary: float = share(0.03, "Summary in recall", "Share of the window that the summary never lends.")
    commands: bool = setting(True, "Typed commands", 'Act on a message such as "start over" or "换个话题".')
    scratch: bool = setting(True, "Scratch", "Release tool results when their task closes. Off: they age like turns.")
