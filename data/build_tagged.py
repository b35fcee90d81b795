"""Write tagged.conll and untagged.txt: synthetic sentences from a small grammar.

Each token has a part of speech and a BIO entity tag. Many words are both nouns and verbs, and names are
made of random syllables, so a tagger needs context and meets unknown words.
"""

import random
from pathlib import Path

Token = tuple[str, str, str]

SENTENCES = 500
NOUNS_AND_VERBS = "book plan watch paint report visit answer map mark guard ship film count order test"
WORDS = {
    "NOUN": f"{NOUNS_AND_VERBS} light garden letter river teacher window market bridge station",
    "VERB": f"{NOUNS_AND_VERBS} open clean follow collect borrow remember repair",
    "ADJ": "light open clean old small quiet green narrow famous careful early",
    "ADV": "early often slowly quietly carefully again today",
    "DET": "the the the this that every her",
    "ADP": "in near with from to behind",
    "PRON": "we they you I",
    "AUX": "can will may must",
}
SYLLABLES = ["al", "ber", "da", "en", "ka", "lin", "mo", "ra", "sel", "to", "vi", "zan"]
NAME_ENDINGS = {"PER": ["a", "o", "son", "en"], "LOC": ["ford", "ville", "a", "en"]}

chance = random.Random(0)


def word(tag: str, ending: str = "") -> list[Token]:
    form = chance.choice(WORDS[tag].split())
    return [(form + ("es" if ending == "s" and form.endswith("ch") else ending), tag, "O")]


def maybe(tokens: list[Token], probability: float = 0.35) -> list[Token]:
    return tokens if chance.random() < probability else []


def name(kind: str) -> list[Token]:
    tokens = []
    for mark in "BI"[: chance.randint(1, 2)]:
        form = "".join(chance.choices(SYLLABLES, k=2)) + chance.choice(NAME_ENDINGS[kind])
        tokens.append((form.title(), "PROPN", f"{mark}-{kind}"))
    return tokens


def thing() -> list[Token]:
    if chance.random() < 0.3:
        return maybe(word("ADJ")) + maybe(word("NOUN")) + word("NOUN", "s")
    return word("DET") + maybe(word("ADJ")) + maybe(word("NOUN"), 0.2) + word("NOUN")


def clause() -> list[Token]:
    subject = chance.choice([word("PRON"), name("PER"), thing()])
    singular = subject[0][1] in ("PROPN", "DET")
    verb = maybe(word("AUX") + word("VERB")) or word("VERB", "s" if singular else "")
    objects = [thing(), thing(), name("PER"), name("LOC"), [("her", "PRON", "O")]]
    place = word("ADP") + chance.choice([thing(), name("LOC"), name("LOC"), name("PER")])
    return subject + verb + chance.choice(objects) + maybe(place, 0.6) + maybe(word("ADV"))


def sentence() -> list[Token]:
    link = chance.choice([("and", "CCONJ", "O"), ("because", "SCONJ", "O")])
    (form, *tags), *rest = clause() + maybe([link, *clause()], 0.25)
    return [(form[0].upper() + form[1:], *tags), *rest, (".", "PUNCT", "O")]


if __name__ == "__main__":
    folder = Path(__file__).parent
    tagged = ("".join("\t".join(token) + "\n" for token in sentence()) for _ in range(SENTENCES))
    (folder / "tagged.conll").write_text("\n".join(tagged), encoding="utf-8")
    untagged = (" ".join(form for form, *_ in sentence()) + "\n" for _ in range(5))
    (folder / "untagged.txt").write_text("".join(untagged), encoding="utf-8")
