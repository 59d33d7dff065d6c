from dpbd_backend import Link, Options, Span, Workbench
from dpbd_backend.studio.config import classification_config, with_concepts, wrapped
from dpbd_backend.studio.helper_tasks import proposal_data, review_data
from dpbd_backend.studio.layout import read_layout

HOSTILE = "<script>x</script>"
CLASSES = [f"$text {HOSTILE}", "plain"]
TEXT = f"{HOSTILE} great\n\n![picture](http://example.org/a.png) book"


def test_users_text_stays_text_on_every_screen():
    layout = read_layout(classification_config(CLASSES))
    bench = Workbench([TEXT, TEXT + " too", "other"], CLASSES, options=Options(encoder="none"))
    spans = [Span(0, 24, HOSTILE), Span(len(TEXT) - 4, len(TEXT))]
    candidates = bench.demonstrate(0, CLASSES[0], spans, [Link(0, 1)])
    review = review_data(bench.matcher, layout, [TEXT], bench.evidence.demonstrations[0], candidates)
    assert review["text"] == TEXT
    assert "&lt;script&gt;" in review["dpbd_banner"]
    for data in (review, proposal_data(bench.matcher, layout, candidates)):
        assert "\n" not in data["dpbd_banner"]
        assert "<script" not in data["dpbd_banner"] + "".join(option["html"] for option in data["candidates"])
        assert not any("$" in option["value"] for option in data["candidates"])


def test_a_rule_is_shown_by_two_different_examples():
    texts = ["great", "a great start", *["a great copy"] * 6, *["dull"] * 20]
    bench = Workbench(texts, ["good", "bad"], options=Options(encoder="none"))
    candidates = bench.demonstrate(0, "good", [Span(0, 5)])
    layout = read_layout(classification_config(bench.classes))
    html = proposal_data(bench.matcher, layout, candidates)["candidates"][0]["html"]
    assert (html.count("</mark> copy"), html.count("</mark> start")) == (1, 1)


def test_odd_class_and_concept_names_survive_the_config():
    inner = classification_config(CLASSES)
    config = with_concepts(wrapped(inner, read_layout(inner)), [HOSTILE, "$text"])
    assert read_layout(config).classes == tuple(CLASSES)
    assert "<script" not in config
    assert with_concepts(config, ["$text", HOSTILE]) == config
