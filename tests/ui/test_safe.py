from markdown_it import MarkdownIt

from turnkeep.ui import safe

BAIT = "![a](http://bait.invalid/a.png) <b>bold</b> 2*3*4 `code` [link](x) \\ # &amp;"


def test_markdown_reads_back_as_the_same_plain_text():
    [inline] = MarkdownIt().parseInline(safe.markdown(BAIT))
    assert [(token.type, token.content) for token in inline.children] == [("text", BAIT)]


def test_a_chart_label_has_no_tag_and_no_template_field():
    assert safe.plotly('<a href="x">%{y}</a>') == '&lt;a href="x"&gt;%&#123;y}&lt;/a&gt;'


def test_a_shortened_text_is_one_line_and_says_that_it_was_cut():
    assert safe.shorten("two\n  lines") == "two lines"
    assert safe.shorten("word " * 10_000, 12) == "word word w…"
    assert safe.shorten("a" + " " * 1000 + "b", 12) == "a…"
