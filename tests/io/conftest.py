import gzip
import logging

import pytest


@pytest.fixture
def write(tmp_path):
    """Save text or bytes exactly as given, gzipped if the name ends in .gz."""

    def save(content, name="table.csv"):
        data = content.encode() if isinstance(content, str) else content
        path = tmp_path / name
        path.write_bytes(gzip.compress(data) if name.lower().endswith(".gz") else data)
        return path

    return save


@pytest.fixture
def notes(caplog):
    caplog.set_level(logging.INFO, logger="gxai")
    return caplog
