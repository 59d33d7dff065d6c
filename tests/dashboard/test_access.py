import pytest

from dpbd_backend.dashboard.site import ACTIONS, PAGES
from tests.dashboard.offline import SECRET, Filled, app_of, signed_in, tickets

RULE = {"condition": '"invoice"', "label": "billing"}


@pytest.fixture(scope="module")
def filled(backend):
    return Filled(backend, *tickets())


def test_no_page_or_action_works_without_signing_in(app, filled):
    stranger, revision = app.test_client(), filled.ledger.revision
    for path in PAGES:
        response = stranger.get(filled.path + path.replace("<int:index>", "0"))
        assert response.status_code == 401
        assert "Tickets" not in response.text
    for path in ACTIONS:
        assert stranger.post(filled.path + path, data=RULE).status_code == 401
    assert filled.ledger.revision == revision


@pytest.mark.parametrize(
    ("form", "status"),
    [
        ({"name": "owner", "secret": "wrong"}, 401),
        ({"name": "owner"}, 401),
        ({"name": " ", "secret": SECRET}, 400),
    ],
)
def test_signing_in_needs_the_secret_and_a_name(app, filled, form, status):
    client = app.test_client()
    assert client.post("/", data=form).status_code == status
    assert client.get(filled.path).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://localhost:8080"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Origin": "http://localhost"},
    ],
)
def test_other_origins_are_refused_even_when_signed_in(client, filled, headers):
    revision = filled.ledger.revision
    for path in [*(filled.path + action for action in ACTIONS), "/", "/sign-out"]:
        assert client.post(path, data=RULE, headers=headers).status_code == 403
    assert filled.ledger.revision == revision


def test_our_own_origin_is_accepted(client, filled):
    assert (
        client.post(filled.path + "editor", data=RULE, headers={"Origin": "http://localhost"}).status_code
        == 303
    )
    assert filled.in_use() == {'"invoice" -> billing'}


@pytest.mark.parametrize(
    ("wanted", "followed"),
    [
        ("/projects/1/rules?sort=class", True),
        ("//elsewhere.invalid/", False),
        ("http://elsewhere.invalid/projects/1/", False),
    ],
)
def test_signing_in_leads_only_to_our_pages(app, filled, wanted, followed):
    reached = app.test_client().post("/", data={"name": "a", "secret": SECRET, "wanted": wanted}).location
    assert reached in ([wanted] if followed else ["/", filled.path])


def test_the_cookie_opens_only_the_dashboard_and_dies_with_the_secret(backend, app, filled, monkeypatch):
    client = signed_in(app)
    cookie = client.get_cookie("dpbd_session")
    assert (cookie.http_only, cookie.same_site) == (True, "Lax")
    assert client.get("/api/projects").status_code == 401
    monkeypatch.setattr(backend, "secret", "another")
    later = app_of(backend).test_client()
    later.set_cookie("dpbd_session", cookie.value)
    assert later.get(filled.path).status_code == 401


def test_pages_allow_no_outside_or_inline_code_and_are_not_cached(client, filled):
    headers = client.get(filled.path).headers
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"
