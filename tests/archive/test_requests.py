import json

from hypothesis import given
from hypothesis import strategies as st

from turnkeep.archive.entries import Codec
from turnkeep.archive.text import to_json
from turnkeep.entries import Recorded
from turnkeep.session.copies import Copies

_messages = st.sampled_from(
    [{"role": role, "content": text} for role in ("user", "assistant") for text in ("ok", "好\0", "\ud83d")]
    + [{"role": "user", "content": [{"type": "text", "text": "ok"}]}, {"role": "user", "content": "ok", "name": "a"}]
)
_requests = st.fixed_dictionaries(
    {"messages": st.lists(_messages, max_size=12)}, optional={"tools": st.sampled_from([None, [{"a": 1}], [{"a": 2}]])}
)
_logs = st.lists(st.builds(Recorded, _requests), max_size=8)


def stored(written):
    return json.loads(to_json([each.record for each in written]).encode())


@given(_logs)
def test_requests_read_back_exactly_and_hold_each_part_once(entries):
    written = Codec().write(entries)
    assert Codec().read_stored(stored(written), {}) == [each.entry for each in written] == entries
    assert Copies().keep(entries) == entries
    hashes = [[item["hash"] for item in each.record["parts"] if isinstance(item, dict)] for each in written]
    assert sum(map(len, hashes)) == len(set().union(*hashes))


@given(_logs, _logs, _logs)
def test_a_log_that_goes_on_from_an_earlier_point_refers_to_nothing_later(shared, abandoned, own):
    codec = Codec()
    first = codec.write(shared)
    codec.write(abandoned)
    rest = codec.after([each.entry for each in first]).write(own)
    assert Codec().read_stored(stored(first + rest), {}) == shared + own
