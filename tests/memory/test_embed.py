from datetime import datetime, timedelta

import pytest

from memory_talks import filler, refs, talk, texts
from mock_model import KEY, KEY_ENV, document, failure
from running import parse_lines

MINILM = "Xenova/all-MiniLM-L6-v2"
PETS = talk("Ann: My spaniel chewed the sofa", session="a") + talk("Bo: Taxes are due", session="b")


@pytest.fixture
def hybrid(tav, mock):
    """An endpoint to which a spaniel is a dog."""
    mock.embed = lambda text: [1.0, 0.1] if "spaniel" in text or "dog" in text else [-0.1, 1.0]
    settings = {"TAV_EMBED_MODEL": "small", "TAV_EMBED_URL": mock.url, "TAV_EMBED_KEY_ENV": KEY_ENV}
    tav.env |= settings | {KEY_ENV: KEY}
    return mock


def test_by_default_nothing_leaves_the_machine(tav, memory, mock):
    mock.configure(tav)
    memory("ingest", stdin=PETS)
    memory("add", "a note")
    assert memory("search", "dog") == memory("recall", "dog") == []
    assert "no embedding model is set" in tav.fails("memory", "embed")
    assert mock.requests == []


def test_meaning_finds_what_words_do_not_and_new_text_is_found_at_once(memory, hybrid):
    memory("ingest", stdin=PETS)
    assert memory("search", "dog") == [] and hybrid.requests == []
    assert memory("embed")[0]["embedded"] == 2
    assert hybrid.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert refs(memory("search", "dog")) == refs(memory("recall", "dog")[0]["hits"]) == ["a1"]
    assert memory("search", "dog", "--words-only") == []
    assert memory("search", "dog", "--speaker", "bo") == []
    memory("add", "The dog is called Biscuit")
    assert texts(memory("search", "dog"))[0] == "The dog is called Biscuit"
    assert memory("status")[0]["backlog"]["embed"] == 1


def test_a_pass_is_bounded(memory, hybrid):
    memory("ingest", stdin=filler(150))
    passes = [memory("embed", "--limit", 100)[0] for _ in range(3)]
    assert [(one["embedded"], one["backlog"]) for one in passes] == [(100, 50), (50, 0), (0, 0)]
    assert [len(body["input"]) for body in hybrid.requests] == [64, 36, 50]


def test_a_large_scope_does_not_use_up_the_pass(memory, hybrid):
    memory("ingest", stdin=filler(150, workspace="/a") + filler(3, workspace="/b"))
    assert memory("embed", "--limit", 100)[0]["embedded"] == 100
    assert [one["backlog"]["embed"] for one in memory("status", "--all-workspaces")] == [53, 0]


def test_a_query_is_embedded_once_for_all_workspaces(memory, hybrid):
    memory("ingest", stdin=[turn | {"workspace": place} for turn in PETS for place in ("/a", "/b")])
    memory("embed")
    hybrid.requests.clear()
    assert refs(memory("search", "dog", "--all-workspaces")) == ["a1", "a1"]
    assert len(hybrid.requests) == 1


def test_the_pause_after_failures_doubles_up_to_a_cap(tav, memory, hybrid):
    memory("ingest", stdin=PETS)
    now, pauses = datetime.fromisoformat("2026-01-01T00:00Z"), []
    for _ in range(10):
        hybrid.script(failure(500, "cannot embed 'My spaniel'"))
        done = tav.run("memory", "embed", "--now", now)
        retry = datetime.fromisoformat(parse_lines(done.stdout)[0]["failure"]["retry_at"])
        assert done.returncode == 2
        pauses.append((retry - now).total_seconds())
        now = retry
    assert pauses == [60 * 2**n for n in range(9)] + [6 * 3600]

    early = now - timedelta(seconds=1)
    assert memory("embed", "--now", early)[0]["embedded"] == 0 and len(hybrid.requests) == 10
    [status] = memory("status")
    assert status["last_failure"]["embed"]["code"] == "SERVER" and "spaniel" not in str(status)
    assert memory("embed", "--now", early, "--force")[0]["failure"] is None


def test_a_batch_or_a_text_that_is_too_large_is_halved(memory, hybrid):
    def picky(body):
        if len(body["input"]) > 8 or any(len(text) > 600 for text in body["input"]):
            return failure(413)
        return document({"data": [{"embedding": [1, 0]} for _ in body["input"]]})

    hybrid.script(*[picky] * 99)
    memory("ingest", stdin=filler(30) + talk("Ann: " + "long " * 900))
    assert memory("embed")[0]["backlog"] == 0


def test_a_failed_query_falls_back_to_words_or_fails_if_so_set(tav, memory, hybrid):
    memory("ingest", stdin=PETS)
    memory("embed")
    hybrid.script(failure(500), failure(500))
    done = tav.run("memory", "search", "--queries", "-", stdin=[{"query": "taxes"}] * 2)
    assert [refs(line["hits"]) for line in parse_lines(done.stdout)] == [["b1"]] * 2
    assert done.returncode == 0 and done.stderr.count(b"by words alone") == 1
    assert "HTTP 500" in tav.fails("memory", "search", "taxes", env={"TAV_EMBED_REQUIRED": "1"})


def test_a_secret_in_a_query_is_not_sent(memory, hybrid):
    memory("ingest", stdin=PETS)
    memory("embed")
    memory("search", "dog sk-" + "a1B2" * 8)
    assert hybrid.requests[-1]["input"] == ["dog [masked·api-key]"]


def test_vectors_of_different_models_never_mix(tav, memory, hybrid):
    memory("ingest", stdin=PETS)
    memory("embed")
    other = {"TAV_EMBED_MODEL": "large"}
    assert memory("search", "dog", env=other) == []
    assert memory("status", env=other)[0]["backlog"]["embed"] == 2

    hybrid.embed = lambda text: [1.0, 0.0, 0.0]  # Another model under the old name.
    memory("add", "a note")
    assert "--rebuild" in tav.fails("memory", "embed")
    assert b"by words alone" in tav.run("memory", "search", "dog").stderr
    assert memory("embed", "--rebuild")[0]["embedded"] == 3


def test_a_changed_text_loses_its_vector(memory, hybrid):
    [note] = memory("add", "My spaniel")
    memory("ingest", stdin=PETS[1:])
    memory("embed")
    memory("update", note["id"], "My bicycle")
    assert memory("search", "dog") == []


def test_a_local_model(tav, memory):
    hub = pytest.importorskip("huggingface_hub")
    if not isinstance(hub.try_to_load_from_cache(MINILM, "onnx/model.onnx"), str):
        pytest.skip(f"{MINILM} has not been downloaded")
    tav.env |= {"TAV_EMBED_MODEL": MINILM, "HF_HUB_CACHE": hub.constants.HF_HUB_CACHE}
    memory("ingest", stdin=PETS + talk("Cy: " + "Rain again. " * 400, session="c"))
    assert memory("embed")[0]["embedded"] == 3
    assert refs(memory("search", "a dog damaged furniture"))[0] == "a1"


def test_a_folder_that_is_no_model_is_named(tav, memory):
    pytest.importorskip("onnxruntime")
    memory("ingest", stdin=PETS)
    folder = tav.write("model/tokenizer.json", "{}").parent
    assert str(folder) in tav.fails("memory", "embed", env={"TAV_EMBED_MODEL": str(folder)})
