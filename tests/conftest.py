import os
from contextlib import suppress

# Tiny models gain nothing from threads, and the tests run several processes at once.
os.environ["OMP_NUM_THREADS"] = "1"
for name in [name for name in os.environ if name.startswith("FRONDA_")]:
    del os.environ[name]

import pytest  # noqa: E402
from filelock import FileLock, Timeout  # noqa: E402
from hypothesis import settings  # noqa: E402
from transformers import LlamaTokenizer  # noqa: E402

from fronda import Parser  # noqa: E402
from tests.support import models, treebank  # noqa: E402
from tests.support.processes import serving  # noqa: E402

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("models")


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    """Makes a file or a folder once for all the workers. Each would otherwise train the same adapters."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def make(name, write, wait=True):
        with suppress(Timeout), FileLock(root / f"{name}.lock", timeout=-1 if wait else 0):
            return root / name if (root / name).exists() else write(root / name)

    return make


@pytest.fixture(scope="session")
def treebanks(made):
    return (
        made("it_train.conllu", lambda path: treebank.write(path, 200)),
        made("it_dev.conllu", lambda path: treebank.write(path, 20, seed=1)),
    )


@pytest.fixture(scope="session")
def llama(made):
    return made("llama", lambda path: models.llama(path, models.tokenizer_of("bracket-small")))


@pytest.fixture(scope="session", params=["SmolLM2", "Llama 2"])
def any_llama(request, home):
    """A base under each kind of tokenizer: byte-level, and SentencePiece."""
    if request.param == "SmolLM2":
        return request.getfixturevalue("llama")
    if not (folder := treebank.SHARED / "tokenizers/llama-2").is_dir():
        pytest.skip("there is no shared folder beside the checkout")
    return models.llama(home / "llama-2", LlamaTokenizer.from_pretrained(folder), num_key_value_heads=4)


@pytest.fixture(scope="session")
def published(home, any_llama):
    """Random weights, in the shape of the published adapters."""
    return models.published(home / f"{any_llama.name}-published", any_llama)


@pytest.fixture(scope="session")
def xlmr(made):
    return made("xlmr", models.xlmr)


@pytest.fixture(scope="session")
def trained(made, llama, xlmr, treebanks):
    """A tiny adapter by its name. While another worker trains it, this one trains the other."""
    options = {"epochs": 14, "learning_rate": 0.015, "batch_tokens": 320}
    recipes = {
        "bracket": lambda out: models.train("bracket-small", llama, treebanks, out, **options),
        "pointer": lambda out: models.train(
            "pointer-small", xlmr, treebanks, out, epochs=12, batch_tokens=256
        ),
    }

    def train(name):
        if not made(name, recipes[name], wait=False):
            for other, recipe in recipes.items():
                made(other, recipe, wait=False)
        return made(name, recipes[name])

    return train


@pytest.fixture(scope="session")
def bracket(trained):
    return trained("bracket")


@pytest.fixture(scope="session")
def pointer(trained):
    return trained("pointer")


@pytest.fixture(scope="session")
def parser(pointer, bracket):
    with Parser([pointer, bracket], dtype="float32", device="cpu") as parser:
        yield parser


@pytest.fixture(scope="session")
def bundled():
    with Parser() as parser:
        yield parser


@pytest.fixture(scope="session")
def server(tmp_path_factory, pointer, bracket):
    """The real server on the two adapters that were trained for the tests."""
    arguments = ["--model", pointer, "--model", bracket, "--dtype", "float32", "--device", "cpu"]
    with serving(tmp_path_factory.mktemp("server"), *arguments) as server:
        yield server


@pytest.fixture(params=["pointer", "bracket"])
def model(request):
    return request.param


@pytest.fixture(scope="session")
def keyed_server(tmp_path_factory, bracket):
    with serving(tmp_path_factory.mktemp("keyed"), "--model", bracket, FRONDA_API_KEY="sesame") as server:
        yield server
