from dpbd_backend.corpus.encoder import DEFAULT_ENCODER
from dpbd_backend.service import preparer
from dpbd_backend.service.status import status
from tests.dashboard.offline import Filled, app_of, offline_backend, signed_in
from tests.learning.topics import CLASSES, documents, write_encoder
from tests.live.stack import eventually


def put_in_hub_cache(cache, name):
    model = cache / f"models--{name.replace('/', '--')}"
    (snapshot := model / "snapshots" / "0").mkdir(parents=True)
    write_encoder(snapshot)
    (model / "refs").mkdir()
    (model / "refs" / "main").write_text("0")


def test_with_no_network_the_service_says_so_rests_and_embeds_once_it_can(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(preparer, "ENCODER_RETRY_SECONDS", 1)
    texts, gold = documents(100)
    with offline_backend(tmp_path / "data") as backend:
        filled = Filled(backend, texts, [CLASSES[number] for number in gold], encoder="default")
        revision = filled.ledger.revision
        eventually(lambda: "could not be fetched" in status(filled.loops)["features"])
        tried_at = filled.loops.preparer.succeeded_at
        eventually(lambda: filled.loops.preparer.succeeded_at > tried_at)
        told = status(filled.loops)
        assert (told["blocks_to_prepare"], told["problems"], told["revision"]) == (0, [], revision)
        assert "could not be fetched" in signed_in(app_of(backend)).get(filled.path).text

        for name in DEFAULT_ENCODER.split("+"):
            put_in_hub_cache(tmp_path / "hub", name)
        eventually(lambda: status(filled.loops)["features"].endswith(f"embeddings by {DEFAULT_ENCODER}."))
