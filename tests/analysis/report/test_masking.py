import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnkeep.analysis.report.masking import Mask, find_secrets
from turnkeep.tokens import load_tokenizer

# Put together here, so that scanners do not take them for real ones.
KEY = "sk-" + "proj-Ab3dEf6hIj9kLm2nOp5qRs8t"
TOKEN = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiJ0ZXN0In0.c2lnbmF0dXJl"
PRIVATE = "-----BEGIN RSA " + "PRIVATE KEY-----\nMIIEowIBAAKCAQEA\nq83vEjRWeJA=\n-----END RSA PRIVATE KEY-----"
SECRETS = {
    "key": [
        KEY,
        "ghp" + "_a1B2c3D4e5F6g7H8i9J0k1L2",
        "AKIA" + "Q2W3E4R5T6Y7U8I9",
        "AIza" + "Sy" + "b7" * 17,
        TOKEN,
        PRIVATE,
    ],
    "email": ["nadia@cafe.example", "j.o'neil+tag@mail.shop.example", "josé@correo.example", "12345@qq.example"],
    "phone": [
        *("503-555-0142", "(503) 555-0142", "503.555.0142", "5035550142", "+1 503 555 0142", "+44 (0)20 7946 0958"),
        *("020 7946 0958", "06 39 98 12 34", "13800138000", "138 0013 8000", "+86-138-0013-8000", "010-62345678"),
        "１３８００１３８０００",
    ],
}


def masked(text, *others, also=()):
    return Mask(find_secrets([*others, text]), also)(text)


@pytest.mark.parametrize("frame", ["Use {}, please.", "请用{}，谢谢", '{{"to": "first\\n{}"}}', "{}"])
@pytest.mark.parametrize(("kind", "value"), [(kind, value) for kind, values in SECRETS.items() for value in values])
def test_a_value_is_masked_whole_wherever_it_stands(kind, value, frame):
    assert masked(frame.format(value)) == frame.format(f"[{kind.replace('email', 'e-mail')} 1]")


@pytest.mark.parametrize(
    ("frame", "value"),
    [
        ("Authorization: Bearer {}", "d41d8cd98f00b204e980"),
        ("AZURE_API_KEY={}", "9f86d081884c7d659a2f"),
        ('{{"password": "{}"}}', "swordfish"),
        ("my password is {}.", "hunter2024"),
        ("密码是{}。", "qh2026abc"),
        ("postgresql://app:{}@db.example/shop", "tr0ub4dor"),
        ("Call me on {} tonight", "555 0142"),
        ("座机：{}", "62345678"),
    ],
)
def test_a_value_known_by_its_context_is_masked_without_it_too(frame, value):
    assert value not in masked(frame.format(value))
    assert value not in masked(f"Noted: {value}", frame.format(value))


@pytest.mark.parametrize(
    "text",
    [
        "Order MG-48211 cost $1,279.70 on 2026-11-03 at 09:41:10, or 03.11.2026.",
        "Version 2.31.0 on 192.168.10.24 has 9,412,066 rows since 1793698870.",
        "pi is 3.14159265358979, and the ratio 0.5035550142",
        "Use scikit-learn, a task-scheduling-library, and react@18.2.0 with @decorators.",
        "The token is counted once; max_tokens: 128000. Call me on 2026-11-03.",
        "预算是15.6万元，12月14日上线。",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text


def test_each_value_keeps_its_own_label():
    assert masked("a@x.example b@x.example A@X.example".lower()) == "[e-mail 1] [e-mail 2] [e-mail 1]"


def test_other_phrases_are_masked_in_any_case():
    assert (
        masked("NADIA met 林晓棠 and Al.", also=["Nadia", " 林晓棠", "Al.", ""]) == "[masked] met [masked] and [masked]"
    )


def test_a_preview_shows_little_of_a_key():
    assert find_secrets([KEY])[0].shown == "sk-proj…"


@given(st.integers(10, 60), st.integers(0, 30), st.integers(0, 30))
def test_a_key_that_the_engine_cut_through_leaves_no_piece(limit, before, after):
    whole = f"{'so ' * before}{KEY} {'and on ' * 40}{KEY}{' so' * after}"
    text = masked(load_tokenizer("o200k_base").clip(whole, limit), whole)
    assert not any(KEY[at : at + 4] in text for at in range(len(KEY) - 3))


@pytest.mark.parametrize("piece", ["a", "1", "1 ", "a@", "a.", "sk-", "eyJ", "token=", "call ", "+", "…", "://"])
def test_long_repetitive_text_is_searched_to_its_end(piece):
    assert masked(f"{piece * 20_000} nadia@cafe.example").count("nadia") == 0
