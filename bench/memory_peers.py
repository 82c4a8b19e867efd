"""What one would write with each peer of `tav memory`: python memory_peers.py JOB ARGUMENT..."""

import sys

import orjson


def texts(path):
    with open(path, "rb") as lines:
        yield from (f"{turn['speaker']}: {turn['text']}" for turn in map(orjson.loads, lines))


def rank_bm25(path, query):
    import re

    from rank_bm25 import BM25Okapi

    corpus = list(texts(path))
    model = BM25Okapi([re.findall(r"\w+", text.lower()) for text in corpus])
    print(model.get_top_n(re.findall(r"\w+", query.lower()), corpus, 10))


def _tokens(some):
    import bm25s
    import Stemmer

    stemmer = Stemmer.Stemmer("english")
    return bm25s.tokenize(some, stopwords="en", stemmer=stemmer, show_progress=False)


def bm25s_index(path, folder):
    import bm25s

    corpus, model = list(texts(path)), bm25s.BM25()
    model.index(_tokens(corpus), show_progress=False)
    model.save(folder, corpus=corpus, show_progress=False)


def bm25s_search(folder, query):
    import bm25s

    model = bm25s.BM25.load(folder, mmap=True, load_corpus=True)
    print(model.retrieve(_tokens([query]), k=10, show_progress=False))


def fts5_ingest(path, store):
    import sqlite3

    with sqlite3.connect(store) as db:
        db.execute("CREATE VIRTUAL TABLE turns USING fts5(text, tokenize = porter)")
        db.executemany("INSERT INTO turns VALUES (?)", zip(texts(path)))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
