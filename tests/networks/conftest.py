"""These tests need the extra `deep` and a few small networks from Hugging Face: `make test-extras`."""

import pytest

from mlexp.extras import why_unavailable


@pytest.fixture(autouse=True)
def _with_pytorch(tmp_path, monkeypatch, undrawn):
    if remedy := why_unavailable("deep"):
        pytest.skip(f"The extra `deep` is not installed. {remedy}")
    monkeypatch.chdir(tmp_path)
