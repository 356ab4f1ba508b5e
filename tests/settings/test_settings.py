import pytest

from turnkeep.errors import InputError
from turnkeep.settings import GROUPS, Settings, presets


def test_every_setting_is_in_one_group_with_a_title_and_help():
    assert sorted(name for group in GROUPS for name in group.model_fields) == sorted(Settings.model_fields)
    assert all(field.title and field.description for field in Settings.model_fields.values())


def test_presets_differ_and_the_default_is_balanced():
    assert Settings.preset("balanced") == Settings()
    assert len({Settings.preset(name) for name in presets()}) == len(presets()) == 13
    assert Settings.preset("doc-qa").reserve_tokens == 6700


@pytest.mark.parametrize("name", presets())
def test_settings_survive_toml(name, tmp_path):
    settings = Settings.preset(name, summary_model='a "quoted"\nname')
    (path := tmp_path / "settings.toml").write_text("\ufeff" + settings.to_toml(), "utf-8")
    assert Settings.from_toml(path) == settings


@pytest.mark.parametrize("text", ["recent,summary", "recent summary", '["recent", "summary"]'])
def test_values_may_be_text_as_on_a_command_line(text):
    settings = Settings().change({"window": "2000", "summary": "false", "cut_order": text})
    assert (settings.window, settings.summary, settings.cut_order[:3]) == (
        2000,
        False,
        ("recent", "summary", "scratch"),
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"windw": 1}, "Did you mean 'window'"),
        ({"window": "wide"}, "window cannot be 'wide'"),
        ({"threshold": "nan"}, "threshold cannot be"),
        ({"preset": "best"}, "The presets are: balanced"),
    ],
)
def test_a_bad_value_is_named(values, message):
    with pytest.raises(InputError, match=message):
        Settings().change(values)
