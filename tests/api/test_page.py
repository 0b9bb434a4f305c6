"""The viewer in headless Chromium."""

from playwright.sync_api import expect

from fronda.ud.sentence import Sentence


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
    for name, text in (("Brackets", "[root["), ("JSON", '"alternatives"')):
        page.get_by_role("button", name=name).click()
        expect(page.locator("pre")).to_contain_text(text)


def test_markup_stays_text_errors_are_words_and_a_phone_does_not_scroll_sideways(page, server):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(server.url)
    parse(page, "Der Zug fährt morgen früh nach Berlin.")
    expect(page.get_by_role("alert")).to_contain_text("seems to be in the language 'de'")
    page.get_by_label("Language").select_option("Italian")
    parse(page, "La <b>casa</b> & la <img src=x onerror=alert(1)> vede la porta della vicina")
    expect(page.locator("article p").first).to_contain_text("<b>casa</b>")
    assert page.locator("main b, main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("getComputedStyle(document.querySelector('.paper')).fill") == "rgb(27, 34, 31)"


def test_it_asks_for_the_key_and_then_an_example_works(page, keyed_server):
    page.goto(keyed_server.url)
    for key in ("wrong", "sesame"):
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        expect(page.locator("#error")).to_have_text("That API key is wrong." if key == "wrong" else "")
    page.get_by_role("button", name="Il treno della notte").click()
    expect(page.locator("article")).to_have_count(2)
