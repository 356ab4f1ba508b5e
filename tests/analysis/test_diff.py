from turnkeep.analysis.diff import request_diff


def request(*texts):
    return {"messages": [{"role": "user", "content": text} for text in texts]}


def test_changed_lines_are_shown_and_long_unchanged_stretches_are_folded():
    lines = request_diff(request("old", *"abcdef"), request(*"abcdef", "新的"))
    assert [(line.kind, line.text) for line in lines] == [
        ("removed", "old"),
        ("same", "a"),
        ("skipped", "4 unchanged lines"),
        ("same", "f"),
        ("added", "新的"),
    ]


def test_the_same_text_as_parts_is_no_difference_but_an_image_or_a_tool_is():
    parts = [{"type": "text", "text": "hi"}]
    assert request_diff(request("hi"), request(parts)) == []
    richer = {**request([*parts, {"type": "image_url"}]), "tools": [{"name": "f"}]}
    assert [line.text for line in request_diff(request("hi"), richer) if line.kind == "added"] == [
        '{"name": "f"}',
        "[image_url]",
    ]
