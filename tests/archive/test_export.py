import json
from dataclasses import fields

import pytest
from hypothesis import given, settings

from tests.archive.v1.contents import ENTRIES
from tests.support import generated
from turnkeep.archive import Export, export, read_export, restore_settings, write_export
from turnkeep.archive import settings as stored_settings
from turnkeep.entries import Recorded
from turnkeep.errors import InputError
from turnkeep.settings import Settings


def exported():
    return json.loads(write_export(Export(tuple(ENTRIES), "Title")))


@settings(max_examples=20)
@given(generated.logs())
def test_any_log_comes_back_from_its_export(entries):
    whole = Export(tuple(entries), "标题", "CSV", answers={"key": "answer"}, metadata={"checks": [1]})
    assert read_export(json.loads(write_export(whole))) == whole


def test_every_field_of_every_entry_is_in_the_format():
    """A field that is added to an entry fails here until the format, and an example of it, has it too."""
    nested = [item for e in ENTRIES for name in ("calls", "parts", "documents") for item in getattr(e, name, 0) or ()]
    values = [*ENTRIES, *nested, *(entry.usage for entry in ENTRIES if getattr(entry, "usage", None))]
    names = {(type(value), field.name) for value in values for field in fields(value)}
    used = {(type(value), f.name) for value in values for f in fields(value) if getattr(value, f.name) != f.default}
    assert used == names
    assert list(read_export(exported()).entries) == ENTRIES


def _first(whole, type):
    return next(record for record in whole["entries"] if record["type"] == type)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: whole.update(turnkeep_export=2), "version 2, from a newer Turnkeep"),
        (lambda whole: whole.update(turnkeep_export="one"), "damaged at turnkeep_export"),
        (lambda whole: whole.pop("entries"), "damaged at entries"),
        (lambda whole: whole["documents"].clear(), "entry 2 refers to something missing"),
        (lambda whole: _first(whole, "message").update(text=7), r"damaged at entries\.2\.message\.text"),
        (lambda whole: _first(whole, "message").update(time="2026-01-05"), "needs its zone"),
        (lambda whole: _first(whole, "command").update(type="spell"), "damaged at entries"),
        (lambda whole: _first(whole, "request").update(parts=[]), "damaged"),
        (lambda whole: _first(whole, "request")["parts"].append([0, 5]), "refers to something missing"),
        (lambda whole: _first(whole, "request")["parts"].append("unknown"), "refers to something missing"),
    ],
)
def test_a_damaged_or_newer_export_is_refused_with_the_place(damage, message):
    damage(whole := exported())
    with pytest.raises(InputError, match=message):
        read_export(whole)


def test_half_an_emoji_in_an_edited_export_is_mended():
    whole = exported()
    whole["title"] = _first(whole, "setup")["tools"][0]["function"]["name"] = "half \ud83d"
    read = read_export(whole)
    assert read.title == read.entries[1].tools[0]["function"]["name"] == "half \ufffd"


def test_requests_that_double_again_and_again_are_refused_before_they_are_unpacked():
    whole = json.loads(write_export(Export((Recorded({"messages": [{"role": "user", "content": "Hi"}]}),))))
    whole["entries"] += [{"type": "request", "source": "x", "parts": [[0, 2**n]] * 2} for n in range(1, 40)]
    with pytest.raises(InputError, match=f"{export.MOST_SENT_MESSAGES:,} messages"):
        read_export(whole)


def test_stored_settings_open_after_one_is_renamed_removed_or_narrowed(monkeypatch):
    monkeypatch.setitem(stored_settings.RENAMED, "context_size", "window")
    values = {"context_size": 900, "long_gone": True, "mode": "retired", "reserve": 0.2}
    assert restore_settings(values) == Settings(window=900, reserve=0.2)
