"""The viewer in headless Chromium."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from fronda.api.app import create_app
from fronda.pipeline.pipeline import Submission
from fronda.settings import Settings
from fronda.ud.document import Answer, Document
from fronda.ud.sentence import Sentence
from fronda.ud.word import Alternative
from tests.support.processes import serving_here

SHORT = "La gatta vede la porta."
PHONE, DESKTOP = {"width": 360, "height": 700}, {"width": 1280, "height": 800}


class CutOff:
    """ASGI middleware that drops the connection halfway through the answer, if the request has its header."""

    def __init__(self, app):
        self.app = app

    async def __call__(self, scope, receive, send):
        async def send_half(message):
            if body := message.get("body"):
                message = message | {"body": body[: len(body) // 2], "more_body": True}
            await send(message)

        await self.app(scope, receive, send_half if b"x-cut-off" in dict(scope.get("headers", ())) else send)


@pytest.fixture(scope="module")
def app(pointer):
    app = create_app(Settings(model=[str(pointer)], max_request_words=40, queue_requests=1, device="cpu"))
    app.add_middleware(CutOff)
    return app


@pytest.fixture(scope="module")
def service(app):
    with serving_here(app) as server:
        yield server


@pytest.fixture
def method(app):
    return app.state.dispatcher.pipeline.catalog.models["pointer"].method


@pytest.fixture
def show(page, service, monkeypatch):
    """Open the page, and have the server answer a parse with these trees."""

    def show(*sentences):
        monkeypatch.setattr(Submission, "result", lambda _: Answer([Document("pointer", "it", [*sentences])]))
        page.goto(service.url)
        parse(page, SHORT)
        expect(page.locator("article")).to_have_count(len(sentences))

    return show


def tree(forms, heads):
    arcs = [(head, "nmod" if head else "root") for head in heads]
    return Sentence.from_words(forms).with_arcs(arcs, score=-1.0)


def long_tree(stem="parola", last_head=1):
    """30 words, with short arcs and long ones in both directions."""
    heads = [0, 20, *(i - 1 if i % 4 else 1 for i in range(3, 20)), 1, *range(20, 29), last_head]
    return tree([stem + stem[: i % 3] for i in range(30)], heads)


def boxes(page, selector):
    return page.locator(selector).evaluate_all("all => all.map(e => e.getBoundingClientRect().toJSON())")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def parse(page, text):
    page.get_by_label("Text to parse").fill(text)
    page.keyboard.press("Control+Enter")


def test_by_keyboard_from_text_to_a_words_details_loading_nothing_from_elsewhere(page, server):
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(server.url)
    parse(page, "La gatta della vicina vede la porta. La nave apre.")
    expect(page.locator("article")).to_have_count(2)
    for _ in range(30):
        if not page.locator(".word:focus").count():
            page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    for fact in ("nsubj of vede", "Lemma: gatta", "Gender: Fem", "Confidence: "):
        expect(page.get_by_role("tooltip")).to_contain_text(fact)
    page.locator(".word").nth(5).hover()
    expect(page.get_by_role("tooltip")).to_contain_text("Lemma: vedere")
    assert all(url.startswith(server.url) for url in urls)


def test_the_tree_that_is_stepped_to_is_the_one_copied_and_downloaded(page, server):
    page.goto(server.url)
    page.get_by_label("Model").select_option("bracket")
    page.get_by_label("Beam size").fill("2")
    page.get_by_label("Trees").fill("3")
    parse(page, "La gatta vede la porta.")
    page.get_by_label("Next tree").click()
    expect(page.locator("output")).to_contain_text("Tree 2 of 3")
    second = server.parse(text="La gatta vede la porta.", model="bracket", n_best=3, beam_size=2)
    second = [(word["head"], word["deprel"]) for word in second["sentences"][0]["alternatives"][0]["words"]]
    with page.expect_download() as picture:
        page.get_by_role("button", name="Download").click()
    assert "gatta</text>" in picture.value.path().read_text()
    page.get_by_role("button", name="CoNLL-U").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert next(Sentence.from_conllu(page.evaluate("navigator.clipboard.readText()"))).arcs == second
    press(page, "Brackets")
    brackets = page.locator("pre").text_content()
    press(page, "JSON")
    (shown,) = json.loads(page.locator("pre").text_content())["sentences"]
    assert [(word["head"], word["deprel"]) for word in shown["words"]] == second
    assert (shown["bracket"], len(shown["alternatives"])) == (brackets.strip(), 2)


def test_markup_stays_text_errors_are_words_and_a_phone_does_not_scroll_sideways(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(server.url)
    parse(page, "Der Zug fährt morgen früh nach Berlin.")
    expect(page.get_by_role("alert")).to_contain_text("seems to be in German")
    expect(page.get_by_role("alert")).to_contain_text("choose one under Language")
    page.get_by_label("Language").select_option("Italian")
    parse(page, "La <b>casa</b> & la <img src=x onerror=alert(1)> vede la porta della vicina")
    expect(page.locator("article p").first).to_contain_text("<b>casa</b>")
    assert page.locator("main b, main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.querySelector('.paper')).fill") == "rgb(27, 34, 31)"


def test_it_asks_for_the_key_and_pressing_parse_is_enough_to_use_it(page, keyed_server):
    page.goto(keyed_server.url)
    for key, message in (("wrong", "That API key is wrong."), ("“sesame”", "without them")):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(message)
    page.get_by_label("API key").fill("sesame")
    page.get_by_label("Text to parse").fill(SHORT)
    press(page, "Parse")
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator("#model option")).to_have_text(["automatic", "bracket"])
    expect(page.locator("#lang option")).to_have_text(["detect", "Italian"])
    page.get_by_role("button", name="Il treno della notte").click()
    expect(page.locator("article")).to_have_count(2)
    page.reload()
    expect(page.locator("article")).to_have_count(2)
    expect(page.get_by_label("API key")).to_be_empty()


def test_the_tooltip_is_wholly_in_view_and_goes_with_its_word(page, server):
    page.set_viewport_size(DESKTOP)
    page.goto(server.url)
    parse(page, f"{SHORT} " * 4)
    word, tooltip = page.locator("article").last.locator(".word").nth(1), page.get_by_role("tooltip")
    word.hover()
    expect(tooltip).to_contain_text("Confidence")
    expect(tooltip).to_be_in_viewport(ratio=1)
    assert boxes(page, "#tip")[0]["bottom"] <= word.bounding_box()["y"]
    with page.expect_response("**/view"):
        page.keyboard.press("Control+Enter")
    expect(page.locator("#status")).to_contain_text("4 sentences")
    expect(tooltip).to_be_hidden()


def test_without_wrapping_the_tooltip_scrolls_away_and_a_changed_arc_scrolls_into_view(page, show):
    sentence = long_tree()
    sentence.alternatives = [Alternative(-2.0, long_tree(last_head=29).words)]
    show(sentence)
    page.get_by_label("Wrap long sentences").uncheck()
    page.locator(".word").first.focus()
    expect(page.get_by_role("tooltip")).to_be_visible()
    page.locator(".picture").evaluate("frame => frame.scrollLeft = 300")
    expect(page.get_by_role("tooltip")).to_be_hidden()
    expect(page.locator(".word").last).not_to_be_in_viewport()
    page.get_by_label("Next tree").click()
    expect(page.locator(".label.changed")).to_be_in_viewport()
    expect(page.get_by_text("Orange arcs differ from tree 1")).to_be_visible()


@pytest.mark.parametrize("stem", ["parola", "שלום"])
def test_a_long_sentence_is_whole_and_legible_at_any_width(page, show, stem):
    page.set_viewport_size(DESKTOP)
    show(sentence := long_tree(stem))
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        page.wait_for_function("document.querySelector('svg').viewBox.baseVal.width < 1.25 * innerWidth")
        assert page.locator(".form").all_text_contents() == sentence.forms
        labelled = page.locator(".label").evaluate_all("all => all.map(label => Number(label.dataset.id))")
        assert set(labelled) == set(range(1, 31))
        (frame,), texts = boxes(page, ".picture"), boxes(page, ".form, .deprel")
        assert all(frame["left"] <= t["left"] and t["right"] <= frame["right"] for t in texts)
        assert all(frame["top"] <= t["top"] and t["bottom"] <= frame["bottom"] for t in texts)
        assert min(text["height"] for text in texts) >= 9
        for a, b in combinations(texts, 2):
            assert max(a["x"], b["x"]) >= min(a["right"], b["right"]) or (
                max(a["y"], b["y"]) >= min(a["bottom"], b["bottom"])
            )
        first, second, *_ = boxes(page, ".form")
        assert (first["x"] > second["x"]) == (stem == "שלום")


def test_on_a_phone_an_example_brings_its_tree_into_view(page, server):
    page.set_viewport_size(PHONE)
    page.goto(server.url)
    page.get_by_role("button", name="Il treno della notte").click()
    expect(page.locator(".picture").first).to_be_in_viewport(ratio=0.99)


def test_the_options_reach_the_server(page, server):
    page.goto(server.url)
    page.get_by_label("Model").select_option("pointer")
    expect(page.get_by_label("Parser finds the words")).to_be_disabled()
    page.get_by_label("Model").select_option("automatic")
    page.get_by_label("Parser finds the words").check()
    page.get_by_label("Beam size").fill("1")
    page.get_by_label("Line breaks").select_option("end sentences")
    with page.expect_request("**/view") as request:
        parse(page, "La gatta vede\nla porta della vicina")
    assert request.value.post_data_json["tokenizer"] == "model"
    expect(page.locator("#status")).to_contain_text("2 sentences · Italian · bracket")


def test_an_alternative_with_other_words_is_compared_by_position_in_the_text(page, show):
    text, ends = "Parlo della casa", [(0, 5, ()), (12, 16, ())]
    best = Sentence.from_spans(text, [ends[0], (6, 11, ("di", "la")), ends[1]])
    best = best.with_arcs([(0, "root"), (4, "case"), (4, "det"), (1, "obl")], score=-1.0)
    other = Sentence.from_spans(text, [ends[0], (6, 11, ()), ends[1]])
    other = other.with_arcs([(0, "root"), (3, "case"), (1, "obl")])
    best.alternatives = [Alternative(-2.0, other.words, other.tokens)]
    show(best)
    page.get_by_label("Next tree").click()
    expect(page.locator(".word.changed .form")).to_have_text(["della"])
    expect(page.locator(".changes")).to_have_text("“della” is not a word of tree 1")
    press(page, "JSON")
    (shown,) = json.loads(page.locator("pre").text_content())["sentences"]
    assert [token["words"] for token in shown["tokens"]] == [[1], [2], [3]]


def test_languages_are_shown_only_where_they_differ(page, show):
    sentences = [tree(["a", "b"], [0, 1]) for _ in range(3)]
    for sentence, lang in zip(sentences, ("it", "en", "en")):
        sentence.lang = lang
    show(sentences[0])
    expect(page.locator(".language")).to_be_hidden()
    sentences[2].foreign = "de"
    show(*sentences)
    expect(page.locator(".language:visible")).to_have_text(
        ["Italian", "English", "German, parsed as English"]
    )


def test_a_long_list_of_languages_is_sorted_by_name_and_can_be_typed_into(page, server):
    models = server.client.get("/models").json()
    models["models"][0]["languages"] = ["zh", "de", "es", "nl", "en", "el", "fr", "it", "my_own"]
    page.route("**/models", lambda route: route.fulfill(json=models))
    page.goto(server.url)
    names = "detect Italian English French Spanish Chinese Dutch German Greek my_own"
    expect(page.locator("#lang option")).to_have_text(names.split())
    page.get_by_label("Language").press_sequentially("Gr")
    expect(page.get_by_label("Language")).to_have_value("el")


def test_a_picture_is_copied_as_one_with_a_full_background_and_a_refusal_is_reported(page, show):
    show(tree(["a", "b"], [0, 1]), tree(["parola"] * 6, range(6)))
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    least_opacity, darkest = page.evaluate("""async () => {
        const image = await createImageBitmap(await (await navigator.clipboard.read())[0].getType("image/png"));
        const context = new OffscreenCanvas(image.width, image.height).getContext("2d");
        context.drawImage(image, 0, 0);
        const { data } = context.getImageData(0, 0, image.width, image.height);
        const least = (channel) => data.filter((_, i) => i % 4 === channel).reduce((a, b) => Math.min(a, b));
        return [least(3), least(0)];
    }""")
    assert (least_opacity, darkest < 100) == (255, True)
    with page.expect_download() as picture:
        press(page, "Download")
    assert ElementTree.parse(picture.value.path()).getroot()[0].get("width") == "100%"
    page.evaluate("void (navigator.clipboard.write = () => Promise.reject(new DOMException('denied')))")
    page.locator("#copy").click()
    expect(page.get_by_role("alert")).to_have_text("The browser did not allow copying. Use Download instead.")


def test_going_back_from_the_reference_keeps_the_form_and_the_chosen_tree(page, server):
    stub = "SwaggerUIBundle = Object.assign(() => {}, {presets: {}})"  # The real one takes seconds to start.
    page.route("**/swagger-ui-bundle.js", lambda route: route.fulfill(body=stub))
    page.goto(server.url)
    page.get_by_label("Model").select_option("pointer")
    page.get_by_label("Trees").fill("2")
    parse(page, SHORT)
    page.get_by_label("Next tree").click()
    page.get_by_role("link", name="API reference").click()
    page.wait_for_url("**/docs")
    page.go_back()
    expect(page.locator("output")).to_contain_text("Tree 2 of 2")
    expect(page.locator("#model option")).to_have_count(3)
    expect(page.get_by_label("Model")).to_have_value("pointer")
    expect(page.get_by_label("Text to parse")).to_have_value(SHORT)


def test_each_failure_is_told_in_plain_words_with_its_cure(page, service, method, monkeypatch):
    page.goto(service.url)
    alert = page.get_by_role("alert")
    page.get_by_label("Trees").fill("17")
    page.get_by_role("button", name="Il treno della notte").click()
    expect(alert).to_have_text("Trees must be a whole number from 1 to 16.")
    page.get_by_label("Trees").fill("8")
    parse(page, f"{SHORT} " * 8)
    expect(alert).to_contain_text("Parse a shorter part of it, or ask for fewer trees.")
    page.get_by_label("Trees").fill("1")
    with monkeypatch.context() as patch:
        patch.setattr(method, "forward", lambda jobs: 1 / 0)
        with page.expect_response("**/view") as response:
            parse(page, SHORT)
        expect(alert).to_contain_text("The server failed on this text.")
        expect(alert).to_contain_text(response.value.headers["x-request-id"])
    page.set_extra_http_headers({"X-Cut-Off": "1"})
    parse(page, SHORT)
    expect(alert).to_have_text("The answer was cut off on its way here. Try again.")
    page.set_extra_http_headers({})
    parse(page, SHORT)
    expect(page.locator("article")).to_have_count(1)
    expect(alert).to_be_hidden()


def test_nothing_is_copied_while_parsing_and_a_full_queue_says_how_long_to_wait(
    page, service, method, monkeypatch
):
    page.goto(service.url)
    parse(page, SHORT)
    expect(page.locator("article")).to_have_count(1)
    is_held, is_freed, forward = threading.Event(), threading.Event(), method.forward
    monkeypatch.setattr(method, "forward", lambda jobs: (is_held.set(), is_freed.wait(60), forward(jobs))[-1])
    with ThreadPoolExecutor(1) as other_client:
        try:
            other_client.submit(service.parse, sentences=[["casa"] * 30], lang="it")
            assert is_held.wait(60)
            parse(page, SHORT)
            expect(page.locator("#status")).to_have_text("Parsing…")
            expect(page.locator("#copy")).to_be_disabled()
            expect(page.locator("#download")).to_be_disabled()
            with page.expect_response(lambda response: response.status == 429) as response:
                parse(page, f"{SHORT} " * 3)
            wait = response.value.headers["retry-after"]
            expect(page.get_by_role("alert")).to_contain_text(f"busy. Try again in {wait} second")
        finally:
            is_freed.set()
