import os
import subprocess
import sys

import numpy as np
import pytest

from tests.support.servers import Raw, ScriptedServer, wait_for
from turnkeep.errors import ModelError
from turnkeep.models import MemoryVectors, ModelHub, status
from turnkeep.models.files import model_folder
from turnkeep.settings.search import DEFAULT_EMBEDDER

TEXTS = ["Which hotel did we book?", "我们订了哪家酒店？", "The tent weighs 2 kg.", "", "word " * 400, "half \ufffd"]


def embed(texts, vectors=None):
    return ModelHub(vectors).embedder(DEFAULT_EMBEDDER).embed(texts)


def python(code, **env):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_vectors_are_those_of_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(model_folder(DEFAULT_EMBEDDER, print)), device="cpu")
    vectors = embed(TEXTS)
    np.testing.assert_allclose(vectors, model.encode(TEXTS, normalize_embeddings=True), atol=5e-4)
    assert vectors[0] @ vectors[1] > 0.8 > vectors[0] @ vectors[2]


def test_a_model_of_another_architecture_loads_from_a_folder(tmp_path):
    from sentence_transformers import SentenceTransformer
    from transformers import BertTokenizer, DistilBertConfig, DistilBertModel

    vocabulary = {word: id for id, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "tent", "word"])}
    BertTokenizer(vocabulary).save_pretrained(tmp_path)
    DistilBertModel(DistilBertConfig(vocab_size=7, dim=16, n_layers=1, n_heads=2, hidden_dim=16)).save_pretrained(
        tmp_path
    )
    expected = SentenceTransformer(str(tmp_path), device="cpu").encode(TEXTS, normalize_embeddings=True)
    np.testing.assert_allclose(ModelHub().embedder(str(tmp_path)).embed(TEXTS), expected, atol=1e-3)


def test_a_vector_is_the_same_alone_in_a_batch_and_from_a_cache():
    cache = MemoryVectors()
    together = embed([*TEXTS, TEXTS[0]], cache)
    assert np.array_equal(together, embed([*TEXTS, TEXTS[0]], cache))
    np.testing.assert_allclose(together[:-1], [embed([text])[0] for text in TEXTS], atol=2e-4)


def test_with_its_vectors_saved_a_session_needs_no_torch(tmp_path):
    cache = MemoryVectors()
    expected = embed(["a tent"], cache)
    cache.save(tmp_path / "vectors")
    code = f"""
import sys
from turnkeep.models import MemoryVectors, ModelHub
hub = ModelHub(MemoryVectors.load({str(tmp_path / "vectors")!r}), wait=False)
print(hub.embedder({DEFAULT_EMBEDDER!r}).embed(["a tent"])[0, 0], {{"torch", "openai"}} & set(sys.modules))"""
    assert python(code).split() == [str(expected[0, 0]), "set()"]


def test_without_waiting_a_large_batch_is_made_in_the_background():
    hub, texts = ModelHub(wait=False), [f"Note {n}" for n in range(40)]
    embedder = hub.embedder(DEFAULT_EMBEDDER)
    assert embedder.embed(texts) is None
    wait_for(lambda: hub.revision)
    assert hub.status(DEFAULT_EMBEDDER).state == "ready"
    assert embedder.embed([*texts, "One more"]).shape == (41, 384)
    assert ModelHub().vectors.by_embedder == {}


def test_a_failure_is_named_and_stays_until_a_retry(tmp_path):
    name = str(tmp_path / "model")
    with pytest.raises(ModelError, match=r"neither a folder.*--embedder none"):
        ModelHub().embedder(name).embed(["a"])
    assert status(name).state == "failed"
    hub = ModelHub(wait=False)
    assert hub.embedder(name).embed(["a"]) is None
    wait_for(lambda: hub.status(name).state == "failed")
    (tmp_path / "model").mkdir()
    assert hub.embedder(name).embed(["b"]) is None
    assert "neither a folder" in hub.status(name).error
    hub.retry()
    assert "no weights" in wait_for(lambda: hub.status(name).error)


def test_damaged_weights_are_named(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    (tmp_path / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(ModelError, match="Cannot load"):
        ModelHub().embedder(str(tmp_path)).embed(["a"])


def test_a_cached_model_needs_no_network_and_one_that_cannot_be_downloaded_says_so():
    model_folder(DEFAULT_EMBEDDER, print)
    code = f"""
from turnkeep.models.files import model_folder
model_folder({DEFAULT_EMBEDDER!r}, print)
try:
    model_folder("example/absent", print)
except Exception as error:
    print(repr(error))"""
    with ScriptedServer(default=Raw([b"{}"], 404, headers={"x-error-code": "RepoNotFound"})) as hub:
        printed = python(
            code, HF_ENDPOINT=hub.url.removesuffix("/v1"), HF_HUB_OFFLINE="0", HF_HUB_DISABLE_IMPLICIT_TOKEN="1"
        )
    assert "ModelError('Cannot download example/absent" in printed
    assert not [seen for seen in hub.seen if "MiniLM" in seen.path]


def test_none_turns_vectors_off():
    assert ModelHub().embedder("none") is None
