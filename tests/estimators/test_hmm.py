from collections import Counter
from itertools import pairwise, product

import numpy as np

from mlexp.estimators.hmm import HiddenMarkovModel, MostFrequentTag
from tests.estimators.corpus import tokens


def test_the_most_frequent_tag_of_known_tied_and_unknown_words():
    train = tokens("can/M can/M can/N", "fish/A fish/N", "dog/N")
    tagger = MostFrequentTag().fit(train, train["tag"])
    assert list(tagger.predict(tokens("can/? fish/? Can/?"))) == ["M", "N", "N"]


def test_viterbi_finds_the_likeliest_of_all_paths():
    random = np.random.default_rng(0)
    sentences = [
        [(random.choice(list("wxyz")), random.choice(list("ABC"))) for _ in range(4)] for _ in range(15)
    ]
    train = tokens(*(" ".join(map("/".join, sentence)) for sentence in sentences))
    emitted, tagged = Counter(token for sentence in sentences for token in sentence), Counter(train["tag"])
    steps = Counter(step for s in sentences for step in pairwise(["^", *(tag for _, tag in s), "$"]))
    tagged["^"] = len(sentences)

    def probability(words, tags):
        moves = [(steps[a, b] + 0.1) / (tagged[a] + 0.4) for a, b in pairwise(["^", *tags, "$"])]
        return np.prod(moves) * np.prod(
            [emitted[token] / tagged[token[1]] for token in zip(words, tags, strict=True)]
        )

    model = HiddenMarkovModel(alpha=0.1).fit(train, train["tag"])
    for size in (1, 2, 3, 4, 5, 5, 5):
        words = random.choice(list("wxyz"), size)
        found = model.predict(tokens(" ".join(f"{word}/?" for word in words)))
        best = max(probability(words, tags) for tags in product("ABC", repeat=size))
        assert np.isclose(probability(words, found), best, rtol=1e-9, atol=0)


def test_unknown_words_are_tagged_by_their_endings_and_capitals():
    train = tokens("walking/V", "singing/V", "slowly/R", "gladly/R", "Kipling/N", "Italy/N")
    model = HiddenMarkovModel().fit(train, train["tag"])
    assert list(model.predict(tokens("jumping/?", "badly/?", "Ealing/?"))) == ["V", "R", "N"]
