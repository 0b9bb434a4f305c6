from itertools import combinations
from xml.etree import ElementTree

from hypothesis import given

from fronda.ud.formats import svg
from fronda.ud.sentence import Sentence
from tests.support import treebank
from tests.support.trees import trees


def drawn(picture, kind):
    return [node for node in ElementTree.fromstring(picture).iter() if node.get("class") == kind]


@given(trees(most=14))
def test_any_tree_is_well_formed_and_no_labels_overlap(case):
    picture = Sentence.from_words(case[0]).with_arcs(case[1])._repr_svg_()
    boxes = [
        [float(label[0].get(key)) for key in ("x", "y", "width", "height")]
        for label in drawn(picture, "label")
    ]
    assert len(boxes) == len(drawn(picture, "form")) == len(case[0])
    for (x, y, w, h), (u, v, a, b) in combinations(boxes, 2):
        assert x + w <= u or u + a <= x or y + h <= v or v + b <= y
    assert all(
        x >= 0 and x + w <= float(ElementTree.fromstring(picture).get("width")) for x, _, w, _ in boxes
    )


def test_markup_stays_text():
    forms = ["<script>alert(1)</script>", "&amp;"]
    picture = Sentence.from_words(forms).with_arcs([(0, "root"), (1, '"><b>')]).to_svg()
    assert [node.text for node in drawn(picture, "form")] == forms
    assert drawn(picture, "deprel")[1].text == '"><b>'


def test_hebrew_runs_from_right_to_left():
    first, second = drawn(
        Sentence.from_words(["שלום", "עולם"]).with_arcs([(0, "root"), (1, "obj")]).to_svg(), "form"
    )
    assert float(first.get("x")) > float(second.get("x"))


def test_tags_multiword_tokens_and_doubt_are_shown():
    sentence = next(s for s in treebank.make(9) if "della" in s.text)
    sentence.words[0].confidence, sentence.words[1].confidence = 0.3, 0.99
    picture = svg.write([Sentence(""), sentence])
    assert [node.text for node in drawn(picture, "upos")] == [word.upos for word in sentence.words]
    assert "della" in [node.text for node in drawn(picture, "token")]
    doubtful, sure, *_ = (float(arc.get("opacity")) for arc in drawn(picture, "arc"))
    assert doubtful < 0.5 < sure
    assert len(drawn(picture, "sentence")) == 1
