"""Texts that meet every rule for words."""

import numpy as np

WORDS = [
    *["a", "don", "don't", "t", "fine", "strasse", "1", "2", "café", "cafe", "việt", "σοφόσ"],
    *["привет", "नमस्ते", "مَّد", "'", "!", "=", "≠", "£", "%", "\\", "❤", "🇫🇷", "🇷"],
    *["東", "東京", "が", "か", "가", "각", "가나", "\u110f", "\u1172", "น้", "น้า"],
]
PIECES = [
    *WORDS,
    *[" "] * 12,
    *["A", "DON’T", "´", "ﬁne", "Straße", "１", "½", "CAFE\u0301", "Viê\u0323t", "ΣΟΦΌΣ", "ПРИВЕТ"],
    *[
        "م\u0651\u064eد",
        "’",
        "！",
        "\u0338",
        "\u0301",
        "\u20e3",
        "\ufe0f",
        "\u00ad",
        "\u200d",
        "\n",
    ],
    *[
        "\x1f",
        "\x07",
        "\u3000",
        "🇫",
        "🇩🇪",
        "京",
        "ｶﾞ",
        "\u3099",
        "\u1100\u1161",
        "\u11a8",
        "ㅋ",
        "ㅠ",
    ],
    *["x", "X", "M", "é", "ж", "_", "-", ".", "😀", "\ue000", "\U000e0fff", "\u0378", "İ", "™"],
]


def awkward_texts(count, seed=0):
    picks = np.random.default_rng(seed).integers(len(PIECES), size=(count, 6))
    return ["".join(PIECES[n] for n in row) for row in picks]
