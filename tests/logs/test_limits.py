import gzip
import json
import subprocess
import sys
import zipfile

import pytest

from tests.support.logs import CHAT, read, say
from turnkeep.errors import InputError
from turnkeep.logs import limits

CAPPED = """
import pathlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (400_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from turnkeep.errors import InputError
from turnkeep.logs import open_log
try:
    print(len(open_log(pathlib.Path(sys.argv[1])).conversation(0).messages), "messages")
except InputError as error:
    print(error)
"""


def too_large(path):
    with path.open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)


def zip_that_unpacks_too_large(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("conversations.json", "[]")
        archive.infolist()[0].file_size = limits.FILE_BYTES + 1


def holding(text):
    return lambda path: path.write_text(text(), "utf-8")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
@pytest.mark.parametrize(
    ("write", "answer"),
    [
        (too_large, "limit of 1,000 MB"),
        (zip_that_unpacks_too_large, "unpacked, is larger than the limit"),
        (holding(lambda: "[" * 5_000_000), "nested more than 100 levels"),
        (holding(lambda: json.dumps([say("user", "x" * (limits.MESSAGE_CHARACTERS + 1))])), "limit is 20,000,000"),
        (holding(lambda: 'role,text\nuser,"' + "x" * (limits.MESSAGE_CHARACTERS + 1)), "more than 20,000,000"),
        (holding(lambda: '{"a": ' + "9" * 5_000_000 + "}"), "thousands of digits"),
        (holding(lambda: "User: " + " " * 5_000_000 + "x"), "1 messages"),
        (holding(lambda: "User: a\nBob: b\n" * 5000), "10000 messages"),
        (
            holding(lambda: json.dumps([CHAT[1], *[CHAT[2]] * 5000, *[say("tool", "", tool_call_id="x")] * 500])),
            "5001",
        ),
    ],
)
def test_a_file_past_a_limit_is_refused_within_a_cap_on_memory_and_time(write, answer, tmp_path):
    write(tmp_path / "log")
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / "log"], capture_output=True, text=True)
    assert answer in done.stdout, done.stderr


def test_a_gzip_file_is_measured_whatever_size_it_states(monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 3 * limits.MB)
    with pytest.raises(InputError, match="unpacked, is larger than the limit of 3 MB"):
        read(gzip.compress(bytes(limits.MB)) * 4)


def test_a_schema_nested_past_the_limit_is_refused():
    schema = json.loads('{"a":' * 150 + "1" + "}" * 150)
    with pytest.raises(InputError, match="nested more than 100"):
        read({"messages": CHAT, "tools": [{"name": "f", "parameters": schema}]})
