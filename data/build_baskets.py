"""Writes baskets.csv: synthetic shopping baskets, one a line, with a few habits planted for rules to find."""

import random
from pathlib import Path

BASKETS = 1500
CHANCES = {
    "milk": 0.3, "bread": 0.25, "apples": 0.2, "cheese": 0.15, "eggs": 0.15, "coffee": 0.12, "butter": 0.1,
    "rice": 0.1, "tea": 0.08, "tomatoes": 0.08, "jam": 0.05, "soap": 0.05, "sugar": 0.05, "basil": 0.02,
}  # fmt: skip
HABITS = [
    (0.12, ["pasta", "tomatoes", "basil", "cheese"]),
    (0.10, ["bread", "butter", "jam"]),
    (0.08, ["flour", "eggs", "sugar", "butter"]),
]
KEEPS_TO_HABIT = 0.75


def basket(generator: random.Random) -> list[str]:
    items = {item for item, chance in CHANCES.items() if generator.random() < chance}
    for chance, habit in HABITS:
        if generator.random() < chance:
            items |= {item for item in habit if generator.random() < KEEPS_TO_HABIT}
    return sorted(items) or basket(generator)


if __name__ == "__main__":
    generator = random.Random(0)
    lines = "".join(",".join(basket(generator)) + "\n" for _ in range(BASKETS))
    Path(__file__).with_name("baskets.csv").write_text(lines, encoding="utf-8", newline="\n")
