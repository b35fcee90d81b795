import pytest

from mlexp.config.schema import DatasetConfig
from mlexp.data.load import load
from mlexp.errors import UserError


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a scratch file, and give its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return write


@pytest.fixture
def read(write):
    """Load `content` as a file, with the keys of a config's `dataset`."""

    def read(content, name="rows.csv", used=None, **keys):
        if isinstance(keys.get("target"), str):
            keys["target"] = [keys["target"]]
        return load(DatasetConfig(path=write(name, content), **keys), used)

    return read


@pytest.fixture
def refusal(read):
    """The message with which `read` refuses."""

    def refusal(*arguments, **keys):
        with pytest.raises(UserError) as caught:
            read(*arguments, **keys)
        return str(caught.value)

    return refusal
