"""A model file's scores, by docs/model-file.md alone. It must import nothing of the product."""

import io
import json
import math
import unicodedata
import zipfile
from collections import Counter
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np
import regex

SCRIPTS = r"\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}" + "".join(
    rf"\p{{sc={name}}}" for name in ("Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan")
)
U = rf"(?:(?!\u02bc)(?=[{SCRIPTS}])\p{{L}})"
S = rf"(?:(?!{U})[\p{{L}}\p{{N}}])"
ONE_WORD = rf"{S}(?:{S}|\p{{M}}|'(?={S}))*|\p{{Regional_Indicator}}{{2}}|[\p{{S}}\p{{P}}]"


def read(data):
    archive = zipfile.ZipFile(io.BytesIO(data))

    def resolve(part):
        if "$array" in part:
            return np.load(io.BytesIO(archive.read(part["$array"])))
        if "$csr" not in part:
            return part
        csr, matrix = part["$csr"], np.zeros(part["$csr"]["shape"])
        for row, (start, stop) in enumerate(pairwise(csr["indptr"])):
            matrix[row, csr["indices"][start:stop]] = csr["data"][start:stop]
        return matrix

    return json.loads(archive.read("manifest.json"), object_hook=resolve)


def score(manifest, row):
    blocks = [ENCODERS[each["type"]](each, row) for each in manifest["featurizer"]["encoders"]]
    return decide(manifest["decision"], np.concatenate(blocks).astype(np.float32).astype(float))


def decide(d, x):
    if d["type"] == "multiclass":
        return [decide(own | d["shared"], x) if own else -math.inf for own in d["scorers"]]
    if d["type"] == "kernel":
        v = x * d["scale"] - d["shift"]
        poly = (d["gamma"] * (d["support"] @ v) + d["coef0"]) ** d["degree"]
        rbf = np.exp(-d["gamma"] * ((d["support"] - v) ** 2).sum(axis=1))
        return d["coefficients"] @ (poly if d["kernel"] == "poly" else rbf) + d["intercept"]
    x = x[d["indices"]]
    if d["type"] == "scorecard":
        x = np.where(d["cuts"] < 0, x < d["cuts"], x > d["cuts"])
    return x @ d["values"] + d["intercept"]


def text(e, row):
    kept = (row[e["column"]] or "")[: e["most_characters"]]
    tokens = [fold(token) for token in regex.findall(r"[^\p{White_Space}\x1c-\x1f]+", kept)]
    words = block(e["words"], [word for token in tokens for word in words_of(token)])
    padded = [" " + regex.sub(r"\p{Nd}", "0", t[:100]) + " " for t in tokens[: e["gram_tokens"]]]
    sizes = set(map(len, e["grams"]["terms"]))
    grams = [t[at : at + n] for t in padded for n in sizes for at in range(len(t) - n + 1)]
    loadings = e["topics"]["loadings"].astype(float)
    t = words[: len(loadings)] @ loadings
    return [*words, *block(e["grams"], grams), *t / max(math.hypot(*t), e["topics"]["floor"])]


def fold(token):
    token = regex.sub(r"[\p{Cc}\p{Cs}\p{Default_Ignorable_Code_Point}]", "", token)
    token = regex.sub(r"[\p{M}\uFF9E\uFF9F]{31,}", lambda run: run[0][:30], token)
    normal = unicodedata.normalize("NFKC", token.replace("’", "'"))
    return unicodedata.normalize("NFKC", normal.casefold())


def words_of(token):
    for word, run in regex.findall(rf"({ONE_WORD})|((?:{U}\p{{M}}*)+)", token):
        units = regex.findall(rf"{U}\p{{M}}*", run)
        yield from [word] if word else units + [a + b for a, b in pairwise(units)]


def block(vocabulary, found):
    counts = Counter(found)
    damped = [1 + math.log(counts[term]) if term in counts else 0 for term in vocabulary["terms"]]
    weighted = np.array(damped, float) * vocabulary["weights"]
    return weighted / (np.linalg.norm(weighted) or 1)


def vector(e, row):
    if isinstance(cell := row[e["column"]], list):
        return cell
    given = dict(zip(cell["indices"], cell["values"], strict=True))
    return [given.get(place, 0) for place in range(e["width"])]


def numbers(e, row):
    v = []
    for name, centre, unit in zip(e["columns"], e["centres"], e["units"], strict=True):
        if (cell := row[name]) and name in e["dates"]:
            moment = datetime.fromisoformat(cell)
            cell = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400
        v.append(0 if cell is None else min(max((cell - centre) / unit, -1000), 1000))
    ranks = [np.interp(v[at], e["knots"][i], e["levels"][i]) for i, at in enumerate(e["ranked"])]
    marks = [e["mark"] * (row[e["columns"][at]] is None) for at in e["marked"]]
    return [v[at] for at in e["valued"]] + ranks + marks


def landmarks(e, row):
    own, points = e["numbers"], e["points"].astype(float)
    features = np.array(numbers(own, row), np.float32).tolist()
    u = dict(zip(own["valued"] + own["ranked"], features, strict=False))  # a rank comes later
    h = np.median([np.sort(((points - p) ** 2).sum(axis=1))[6] for p in points]) or 1
    distances = ((points - list(u.values())) ** 2).sum(axis=1)
    return e["height"] * np.exp(-np.minimum(distances / h, 30))


def category(e, row):
    def loosely(value):
        return value and regex.sub(r"^(-?(0|[1-9][0-9]*))\.0+$", r"\1", value.casefold())

    value = (row[e["column"]] or "").strip() or None
    if value and e["part"]:
        layout = {"weekday": "%A", "month": "%b", "hour": "%H"}[e["part"]]
        value = datetime.fromisoformat(value).strftime(layout)
    if value not in e["values"]:
        value = next((each for each in e["values"] if loosely(each) == loosely(value)), value)
    return [e["mark"] * (each == value) for each in e["values"]]


ENCODERS = {each.__name__: each for each in (text, vector, numbers, landmarks, category)}
