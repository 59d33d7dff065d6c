"""Each action on the dashboard, in Chromium."""

import io
import zipfile
from urllib.parse import urlencode

import pandas as pd
import pytest
from playwright.sync_api import expect

from dpbd_backend import Model
from dpbd_backend.rules.rulebook import Rulebook
from tests.dashboard.offline import SECRET, Filled, listening, offline_backend, tickets
from tests.live.browser import new_page
from tests.live.stack import choice, eventually

PATIENT = {"timeout": 90_000}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with offline_backend(tmp_path_factory.mktemp("data")) as backend, listening(backend) as url:
        yield backend, url


@pytest.fixture
def page(browser):
    """A test fails if a script does, or if the content security policy has to block something."""
    page, faults = new_page(browser), []
    page.on("pageerror", faults.append)
    page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
    expect.set_options(timeout=30_000)
    yield page
    page.context.close()
    assert not faults


def sign_in(page, url, secret=SECRET, name="owner"):
    page.goto(url)
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Secret").fill(secret)
    press(page, "Sign in")


def press(within, name, role="button"):
    """Click something that leads to another page."""
    with getattr(within, "page", within).expect_navigation():
        within.get_by_role(role, name=name, exact=True).click()


def opened(server, page, path="", *data, **arguments):
    filled = Filled(server[0], *(data or tickets()), **arguments)
    sign_in(page, server[1] + filled.path + path)
    return filled


def test_signing_in_and_out_and_the_theme(server, page):
    filled = Filled(server[0], *tickets())
    sign_in(page, f"{server[1]}{filled.path}team", secret="wrong")
    expect(page.get_by_role("alert")).to_contain_text("not this server's secret")
    page.get_by_label("Secret").fill(SECRET)
    press(page, "Sign in")
    expect(page.locator("h2").first).to_have_text("Work done")

    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 23)")
    press(page, "Sign out")
    assert page.goto(server[1] + filled.path).status == 401


def test_write_edit_reclass_switch_sort_and_undo_a_rule(server, page):
    filled = opened(server, page, "editor")
    box = page.get_by_label("If a document matches")
    box.press_sequentially('"invoice" and')
    expect(page.get_by_role("alert")).to_contain_text("at column 14")
    box.fill('"invoice"')
    page.get_by_label("vote for").select_option("billing")
    expect(page.locator("#preview")).to_contain_text("Precision on dev rows")
    assert {words.lower() for words in page.locator("#preview mark").all_inner_texts()} == {"invoice"}
    press(page, "Add rule")
    assert filled.in_use() == {'"invoice" -> billing'}

    press(page, "Edit", "link")
    box.fill('lemma("invoice")')
    press(page, "Save rule")
    page.get_by_label("Class").select_option("bug")
    press(page, "Change class")
    assert filled.in_use() == {'lemma("invoice") -> bug'}
    expect(page.locator("#mistakes .label")).to_have_text(["billing"])
    press(page, "Turn off")
    assert filled.in_use() == set()

    press(page, "Rules", "link")
    press(page, "Off 3", "link")
    press(page, "Class", "link")
    expect(page.locator("tbody .label")).to_have_text(["billing", "billing", "bug"])
    press(page, "Class", "link")
    expect(page.locator("tbody .label")).to_have_text(["bug", "billing", "billing"])
    page.get_by_label("Class").select_option("bug")
    expect(page.locator("tbody tr")).to_have_count(1)
    press(page, "Turn on")
    assert filled.in_use() == {'lemma("invoice") -> bug'}

    press(page, "History", "link")
    for row in (0, 2, 4):
        press(page.locator("tbody tr").nth(row), "Undo")
    assert filled.in_use() == {'lemma("invoice") -> billing'}
    expect(page.locator("tbody tr").first).to_contain_text("Undid owner's change")


def test_create_fill_rename_and_delete_a_concept(server, page):
    filled = opened(server, page, "concepts")
    page.get_by_label("Name").fill("money")
    page.get_by_label("Entries").fill("invoice\ncredit card")
    press(page, "Create concept")
    word = page.locator(".chip").first.get_attribute("value", **PATIENT)
    press(page, f"+ {word}")

    page.get_by_label("New entry").fill("refund(ed)?")
    page.get_by_label("Kind of entry").select_option("Regex")
    page.get_by_role("checkbox", name="Match case").check()
    expect(page.locator("#preview mark").first).to_contain_text("refund")
    press(page, "Add")
    press(page.locator("#entries tr", has=page.get_by_text("invoice", exact=True)), "Match case")
    press(page.locator("#entries tr", has_text="credit card"), "Remove")
    assert filled.concepts() == {"money": (word, "exact(/refund(ed)?/)", 'exact("invoice")')}

    filled.write("@money -> billing")
    page.get_by_label("New name").fill("payment words")
    press(page, "Rename")
    assert [str(rule) for rule in filled.trained().artefact.fitted.rules] == ['@"payment words" -> billing']
    expect(page.locator("#users li")).to_have_text(['@"payment words" -> billing'])
    press(page, "Delete concept and turn off this rule")
    assert (filled.concepts(), filled.trained().artefact.fitted.rules) == ({}, [])


def test_the_overview_follows_along_and_documents_explain_themselves(server, page):
    filled = opened(server, page)
    expect(page.locator("#content")).to_contain_text("Nothing has been taught yet")
    page.get_by_text("Each threshold").click()
    index = next(index for index in filled.split("train") if " parcel " in filled.texts[index])
    filled.judge({'"parcel" -> delivery': True}, review_of=filled.label(index, words=["parcel"]))
    filled.trained()
    expect(page.locator("#work")).to_contain_text("1 document labelled")
    expect(page.locator("#curve svg")).to_be_visible()
    expect(page.locator("#threshold-table table")).to_be_visible()

    press(page, "1 rule", "link")
    press(page, '"parcel"', "link")
    press(page, "this demonstration", "link")
    expect(page.locator("#people mark")).to_have_text("parcel")
    expect(page.locator("#votes")).to_contain_text("delivery")
    expect(page.locator("#model")).to_contain_text("parcel")

    press(page, "Documents", "link")
    page.get_by_label("Search").fill("parcel")
    press(page, "Search")
    expect(page.get_by_role("link", name="Uncovered 0", exact=True)).to_be_visible()
    assert {words.lower() for words in page.locator("mark").all_inner_texts()} == {"parcel"}


def test_downloads(server, page, tmp_path):
    filled = opened(server, page, "downloads")
    filled.write("@money -> billing", money=["invoice"])
    filled.trained()

    def fetched(name):
        with page.expect_download() as download:
            page.get_by_text(name, exact=True).click()
        return download.value.path().read_bytes()

    page.get_by_label("Leave the label empty").fill("0.6")
    labels = pd.read_csv(io.BytesIO(fetched("Download labels")))
    assert len(labels) == 300
    assert (labels["label"].isna() == (labels["confidence"] < 0.6)).all()
    book = Rulebook.parse(fetched("Download rules").decode())
    assert (book.concepts, [*map(str, book.rules)]) == ({"money": ["invoice"]}, ["@money -> billing"])
    assert "'@money -> billing'" in fetched("Download as Snorkel functions").decode()
    zipfile.ZipFile(io.BytesIO(fetched("Download model"))).extractall(tmp_path)
    assert Model.load(tmp_path).classes == filled.classes


def test_html_and_dollar_words_display_as_typed(server, page):
    odd = "<u>$text</u> & {{ 1 + 1 }}"
    texts = [f"{odd} ticket {number} {'yes' if number % 2 else 'no'}" for number in range(80)]
    filled = Filled(server[0], texts, ["plain", odd] * 40, title=odd, fields=[{"note": odd}] * 80)
    sign_in(page, f"{server[1]}{filled.path}concepts", name=odd)
    page.get_by_label("Name").fill(odd)
    page.get_by_label("Entries").fill(f"yes\n{odd}")
    press(page, "Create concept")
    filled.write(rule := f'@"{odd}" -> "{odd}"')
    filled.label(index := filled.split("train")[0], odd, words=[odd], author=odd)
    filled.trained()
    arguments = urlencode({"rule": rule, "name": odd, "condition": rule})
    for path in [
        "",
        "rules",
        "rule",
        "editor",
        "concepts",
        "concept",
        "documents",
        f"documents/{index}",
        "history",
        "team",
    ]:
        page.goto(f"{server[1]}{filled.path}{path}?{arguments}")
        expect(page.locator("#content")).to_contain_text(odd)
        expect(page.locator(".project")).to_have_text(odd)
        assert page.locator("u").count() == 0, path
        assert "&lt;" not in page.locator("body").text_content(), path


def test_a_form_on_another_port_cannot_act_for_someone_signed_in(server, page):
    filled = opened(server, page)
    form = f'<form method="post" action="{server[1]}{filled.path}concepts"><button name="name" value="x">Go</button>'
    with listening(server[0]) as other:
        page.route(f"{other}/other", lambda route: route.fulfill(content_type="text/html", body=form))
        page.goto(f"{other}/other")
        press(page, "Go")
    expect(page.locator("#content")).to_contain_text("came from another site")
    assert filled.concepts() == {}


def test_with_label_studio(stack, page):
    project = stack.client.create(
        [text for text in tickets()[0] if "charge" in text or "invoice" in text], ["billing", "other"]
    )
    project.wait()

    def settings():
        return stack.studio.call("GET", f"/api/projects/{project.id}/")

    assert f'href="{stack.url}' in settings()["expert_instruction"]
    assert stack.secret not in settings()["expert_instruction"]
    sign_in(page, f"{stack.url}/projects/{project.id}/", stack.secret)
    stack.studio.submit(stack.studio.next_task(project.id), [choice("label", "other")], lead_time=4)
    expect(page.locator("#work")).to_contain_text("1 document labelled", **PATIENT)

    press(page, "Concepts", "link")
    page.get_by_label("Name").fill("money")
    page.get_by_label("Entries").fill("invoice")
    press(page, "Create concept")
    expect(page.locator(".chip").first).to_be_visible(**PATIENT)
    eventually(lambda: 'value="money"' in settings()["label_config"])
    page.get_by_label("New name").fill("payments")
    press(page, "Rename")
    eventually(lambda: 'value="payments"' in settings()["label_config"])
    assert 'value="money"' not in settings()["label_config"]
