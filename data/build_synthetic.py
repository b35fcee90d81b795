"""Writes the synthetic sets: nobody gave these ratings or wrote these messages.

Run `python data/build_synthetic.py`; the files are the same every time.
"""

from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(__file__).parent
TOPICS = {
    "billing": "invoice charged refund payment card price receipt",
    "delivery": "parcel late courier tracking address arrived lost",
    "account": "password login locked email profile reset username",
    "quality": "broken scratched faulty torn leaking cracked stopped",
}
FILLER = "please help my the order again today still thanks was is not and with since week"


def ratings(users: int = 150, films: int = 80, count: int = 4000) -> pd.DataFrame:
    """Stars from an offset and two hidden tastes for each user and film, with noise."""
    generator = np.random.default_rng(0)
    user, film = np.divmod(generator.permutation(users * films)[:count], films)
    of_user, of_film = generator.normal(size=(users, 3))[user], generator.normal(size=(films, 3))[film]
    liking = 0.4 * (of_user[:, 0] + of_film[:, 0]) + 0.5 * (of_user[:, 1:] * of_film[:, 1:]).sum(axis=1)
    stars = np.rint(3.3 + liking + generator.normal(0, 0.5, count)).clip(1, 5).astype(int)
    return pd.DataFrame({"user": user + 1, "film": film + 1, "stars": stars})


def tickets(count: int = 400) -> pd.DataFrame:
    """Bags of words about one to three topics, with filler and a stray word from any topic."""
    generator = np.random.default_rng(0)
    rows = []
    for _ in range(count):
        topics = sorted(generator.choice(list(TOPICS), generator.choice([1, 1, 2, 2, 3]), replace=False))
        sources = [(TOPICS[topic], 3) for topic in topics] + [(FILLER, 6), (" ".join(TOPICS.values()), 1)]
        words = [word for source, size in sources for word in generator.choice(source.split(), size)]
        rows.append((" ".join(generator.permutation(words)), "|".join(topics)))
    return pd.DataFrame(rows, columns=["message", "topics"])


if __name__ == "__main__":
    for build in ratings, tickets:
        build().to_csv(FOLDER / f"synthetic_{build.__name__}.csv", index=False, lineterminator="\n")
