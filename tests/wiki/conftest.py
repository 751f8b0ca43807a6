import pytest

from support.wikis import Book, Wiki


@pytest.fixture
def wiki(tmp_path):
    return Wiki(tmp_path)


@pytest.fixture
def book(assist, wiki):
    return Book(assist, wiki)
