"""A second reader, written from docs/model-format.md and run on the golden models.

It shares no code with the library. Its tokeniser covers only the scripts in the golden texts, and
it has no stemmer. It leaves out taggers, keywords and the pool.
"""

import ctypes
import ctypes.util
import math
import re
import struct
import unicodedata
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

GOLDEN = Path(__file__).parent / "golden"
MODELS = [
    path
    for path in sorted(GOLDEN.glob("*/*.bw"))
    if not any(word in path.name for word in ("stems", "tags", "hints"))
]
SAMPLE = "hash copies first_token first_vote tokens vote_class vote_documents"
LEVEL = "documents last_token first_child first_cell cell_class cell_sum"
SECTIONS = {
    "index": "index",
    "Settings": "option_starts option_bytes stop_words vocabulary exported identity dimensions",
    "notes": "note_starts note_bytes",
    "Counts": "counts",
    "Classes": "class_hash first_spelling spelling_starts spelling_bytes spelling_documents "
    "spelling_keywords",
    "prints": "text label_set first_member member_class combined chosen_rows",
    "sample": f"{SAMPLE} chosen",
    "Derived": "bounds view_terms totals biases parameters confidence credit class_texts "
    "class_right likeness spread_weight head repeats",
    "Outcomes": "figures kind first_guess weight outcome_likeness guess_class probability truth "
    "guess_weight",
    "Tokens": "token_starts token_bytes",
    "Families": "family_starts family_bytes",
} | {f"Level{n}": " ".join(f"{name}{n}" for name in LEVEL.split()) for n in range(9)}
VERSION_1 = (
    "stamps option_starts option_bytes note_starts note_bytes stop_words vocabulary counts "
    "class_hash first_spelling spelling_starts spelling_bytes spelling_documents combined "
    f"{SAMPLE} bounds view_terms totals biases parameters confidence credit class_texts "
    "class_right token_starts token_bytes family_starts family_bytes"
)
UNSPACED = "[\u3041-\u30ff\u4e00-\u9fff]"
TOKEN = f"{UNSPACED}|(?:(?!{UNSPACED})[^\\W_])+|[!?$€]|👍🏽?"
EDGE = ""
EXPERTS = {
    "tokens": ["sharp root", "sharp gini", "smooth root", "complement rarity"],
    "pairs": ["sharp root", "smooth gini", "complement rarity", "complement gini"],
    "triples": ["smooth rarity", "complement gini"],
    "leads": ["sharp rarity", "complement root"],
    "families": ["sharp root", "smooth root", "smooth gini"],
}

xxhash = ctypes.CDLL(ctypes.util.find_library("xxhash"))
xxhash.XXH3_64bits.restype = ctypes.c_uint64


def xxh3(data):
    return xxhash.XXH3_64bits(data, ctypes.c_size_t(len(data)))


def chain(a, b):
    mixed = (a ^ b) * 0x9E3779B97F4A7C15 % 2**64
    return (mixed << 29 | mixed >> 35) % 2**64


def read_columns(data):
    """The count of levels, and each column by name."""
    magic, checksum, version, levels, size = struct.unpack_from("<8sQIIQ", data)
    assert (magic, checksum, size) == (b"\x89BAGWISE", xxh3(data[16:]), len(data))
    columns, at = [], 32
    while at < size:
        width, count = data[at], int.from_bytes(data[at + 1 : at + 8], "little")
        places = range(at + 8, at + 8 + count * width, width)
        columns.append([int.from_bytes(data[i : i + width], "little") for i in places])
        at += 8 + math.ceil(count * width / 8) * 8 + 8
    assert at == size
    named = defaultdict(list)
    if version == 1:
        names = " ".join([VERSION_1, *(SECTIONS[f"Level{n}"] for n in range(levels + 1))])
        named.update(zip(names.split(), columns, strict=True))
        named["exported"] = [1] * named["stamps"][1]
        return levels, named
    while columns:
        (name, count), *columns = columns
        names = SECTIONS[name.to_bytes(8, "little").rstrip(b"\0").decode()].split()
        named.update(zip(names[:count], columns[:count], strict=True))
        columns = columns[count:]
    return levels, named


def groups(starts, values):
    return [values[first:end] for first, end in pairwise(starts)]


def strings(starts, values):
    return [bytes(group).decode().removesuffix("\0") for group in groups(starts, values)]


def mapping(starts, values):
    texts = strings(starts, values)
    return dict(zip(texts[::2], texts[1::2], strict=True))


def reals(column):
    return list(struct.unpack(f"<{len(column)}d", struct.pack(f"<{len(column)}Q", *column)))


class Model:
    def __init__(self, path):
        self.levels, self.columns = levels, columns = read_columns(path.read_bytes())
        self.options = mapping(columns["option_starts"], columns["option_bytes"])
        self.method = self.options["method"]
        self.weight = "binary" if self.method == "bernoulli" else self.options.get("weight")
        self.documents, tokens, norms = columns["counts"]
        self.mean_length = tokens / self.documents
        self.auto_unit = norms / self.documents / 2**32
        spellings = strings(columns["spelling_starts"], columns["spelling_bytes"])
        self.labels = [names[0] for names in groups(columns["first_spelling"], spellings)]
        self.sizes = [
            sum(group) for group in groups(columns["first_spelling"], columns["spelling_documents"])
        ]
        classes = len(self.labels)
        self.totals = groups(
            range(0, len(columns["totals"]) + 1, classes), reals(columns["totals"])
        )
        self.biases, self.parameters = reals(columns["biases"]), reals(columns["parameters"])
        self.tokens = strings(columns["token_starts"], columns["token_bytes"])

        self.all_terms, self.scored = {}, {}
        least, most, tie = columns["bounds"]
        names = [(token,) for token in self.tokens]
        for level in range(levels):
            for node, (documents, sums) in enumerate(self.nodes(level)):
                if any(sums):
                    self.all_terms[names[node]] = documents, sums
                    if least + (level * 2**32 + node > tie) <= documents <= most:
                        self.scored[names[node]] = documents, sums
            children = groups(columns[f"first_child{level}"], columns[f"last_token{level + 1}"])
            names = [(*names[i], self.tokens[t]) for i, last in enumerate(children) for t in last]
        families = strings(columns["family_starts"], columns["family_bytes"])
        self.families = dict(zip(families, self.nodes(levels), strict=True))

    def nodes(self, level):
        documents, _, _, first_cell, classes, sums = (
            self.columns[f"{name}{level}"] for name in LEVEL.split()
        )
        cells = groups(first_cell, list(zip(classes, sums, strict=True)))
        for count, own in zip(documents, cells, strict=True):
            yield count, [dict(own).get(c, 0) for c in range(len(self.labels))]

    def split(self, text):
        whitespace = self.options["tokens"] == "whitespace"
        text = unicodedata.normalize("NFC" if whitespace else "NFKC", text).casefold()
        text = text.replace("i\u0307", "i")
        return text.split() if whitespace else re.findall(TOKEN, text)

    def terms(self, text):
        tokens = self.split(text)
        run = [EDGE, *tokens, EDGE] if self.method == "auto" and tokens else tokens
        selective = "ngrams" not in self.options
        terms = Counter((EDGE, EDGE, token) for token in tokens[:8] if selective)
        for size in range(1, self.levels + 1):
            for start in range(len(run) - size + 1):
                term = tuple(run[start : start + size])
                unspaced = all(re.match(UNSPACED, token) for token in term)
                if term != (EDGE,) and (not selective or size < 3 or start < 8 or unspaced):
                    terms[term] += 1
        listed = {
            tuple(self.split(line))
            for line in bytes(self.columns["vocabulary"]).decode().splitlines()
        }
        return {term: count for term, count in terms.items() if not listed or term in listed}

    def named_scores(self, text):
        alpha, classes = float(self.options["alpha"]), len(self.labels)
        totals = [sum(views) for views in zip(*self.totals, strict=True)]
        smoothing = alpha * max(sum(self.columns["view_terms"]), 1)
        scores = list(self.biases)
        for c, size in enumerate(self.sizes):
            priors = {"data": size / sum(self.sizes), "uniform": 1 / classes, None: 1}
            scores[c] += math.log(priors[self.options.get("prior")])
        for term, count in self.terms(text).items():
            if term not in self.scored and self.options.get("unseen") != "smooth":
                continue
            documents, sums = self.scored.get(term, (1, [0] * classes))
            value = 1 if self.weight == "binary" else count
            if self.weight == "tfidf":
                scale = self.mean_length * math.log10(self.documents / documents)
                value *= scale / len(self.split(text))
                sums = [s * scale / 2**31 for s in sums]
            for c, s in enumerate(sums):
                ratios = {
                    "multinomial": (s + alpha, totals[c] + smoothing),
                    "complement": (sum(totals) - totals[c] + smoothing, sum(sums) - s + alpha),
                    "bernoulli": (s + alpha, self.sizes[c] - s + alpha),
                }
                above, below = ratios[self.method]
                scores[c] += value * math.log(above / below)
        return scores

    def consult(self, kind, view, documents, cell_sums):
        """A term's weight for each class, and its Gini emphasis."""
        sums = [s * self.auto_unit for s in cell_sums]
        totals = [max(total, 0.001) for total in self.totals[view]]
        classes, smoothing = len(sums), 0.3 * max(self.columns["view_terms"][view], 1)
        even = [s * sum(totals) / classes / total for s, total in zip(sums, totals, strict=True)]
        spread = max(classes * sum(u * u for u in even) - sum(even) ** 2, 0)
        gini = spread / ((classes - 1) * (sum(even) + 5) ** 2)
        rarity = math.log((self.documents + 1) / (documents + 0.5)) / 4
        emphases = {"gini": gini, "root": math.sqrt(gini), "rarity": rarity}
        experts = [(name, *expert.split()) for name, own in EXPERTS.items() for expert in own]
        weights = [0] * classes
        for c in range(classes):
            ratios = {
                "sharp": 1 + even[c] / 0.05,
                "smooth": 1 + even[c] / 2,
                "complement": (sum(totals) - totals[c] + smoothing) / (sum(sums) - sums[c] + 0.3),
            }
            for weight, (name, ratio, emphasis) in zip(self.parameters[:15], experts, strict=True):
                if name == kind:
                    weights[c] += weight * emphases[emphasis] * math.log(ratios[ratio])
        return weights, gini

    def auto_scores(self, text):
        evidence, squares = [], 0
        for term, count in self.terms(text).items():
            value = 1 + math.log(count)
            if len(term) == 1 and term[0][:4] in self.families:
                evidence.append(
                    (value, self.consult("families", 0, *self.families[term[0][:4]])[0])
                )
            if term in self.scored:
                lead = term[:2] == (EDGE, EDGE)
                kind = "leads" if lead else list(EXPERTS)[min(len(term), 3) - 1]
                view = self.levels if lead else len(term) - 1
                weights, gini = self.consult(kind, view, *self.scored[term])
                evidence.append((value, weights))
                squares += value**2 * ctypes.c_float(gini).value * (kind == "tokens")
        uniform = self.options["prior"] == "uniform"
        if not evidence:
            sizes = [1] * len(self.sizes) if uniform else self.sizes
            return [math.log(size / sum(sizes)) for size in sizes]
        plain = [
            self.biases[c]
            + self.parameters[15] * math.log(size / sum(self.sizes))
            + sum(value * weights[c] for value, weights in evidence) / (0.5 + math.sqrt(squares))
            for c, size in enumerate(self.sizes)
        ]
        known = len(self.terms(text).keys() & self.scored.keys())
        features = 1, math.log1p(max(plain) - sum(plain) / len(plain)), (1 + known) ** -0.5
        powers = zip(reals(self.columns["head"]), features, strict=False)
        sharpness = math.exp(sum(weight * feature for weight, feature in powers))
        scores = [
            sharpness * score - uniform * math.log(size / sum(self.sizes))
            for score, size in zip(plain, self.sizes, strict=True)
        ]
        least, scale, _ = reals(self.columns["repeats"]) or (2, 1, 0)
        unknown = sum(n for term, n in self.terms(text).items() if term not in self.scored)
        best = 1 / sum(math.exp(score - max(scores)) for score in scores)
        short = [term for term in self.terms(text) if len(term) <= 2]
        words = [term for term in short if not re.search("[0-9]", "".join(term))]
        renumbered = unknown and 0 < len(words) < len(short) and set(words) <= self.all_terms.keys()
        is_repeat = (
            0.999999 if renumbered else known / (known + unknown * (9 - 8 * best))
        ) >= least
        return [score * scale for score in scores] if is_repeat else scores


def rows(name):
    lines = (GOLDEN / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [(labels.split(","), text) for labels, text in (line.split("|") for line in lines)]


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_the_page_is_enough_to_predict(path):
    model = Model(path)
    assert mapping(model.columns["note_starts"], model.columns["note_bytes"]) == {
        "text-column": "body"
    }
    answers = path.with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    for (_, text), answer in zip(rows("queries"), answers, strict=True):
        label, known, *wanted = answer.split("\t")
        scores = model.auto_scores(text) if model.method == "auto" else model.named_scores(text)
        log_total = math.log(sum(map(math.exp, scores)))
        within = 1e-6 if model.method == "auto" else 1e-9
        assert [s - log_total for s in scores] == pytest.approx(
            list(map(float, wanted)), abs=within
        )
        assert model.labels[scores.index(max(scores))] == label
        assert len(model.terms(text).keys() & model.scored.keys()) == int(known)


@pytest.mark.parametrize("name", ["auto", "bernoulli", "complement", "multinomial-tfidf"])
@pytest.mark.parametrize("version", ["1", "2"])
def test_the_page_accounts_for_every_sum_and_hash(version, name):
    model = Model(GOLDEN / version / f"{name}.bw")
    keys = [label.casefold() for label in model.labels]
    assert model.columns["class_hash"] == [xxh3(key.encode()) for key in keys]
    sums, documents = defaultdict(lambda: [0] * len(keys)), Counter()
    fingerprints, sample, norms = [], {}, 0
    for labels, text in rows("corpus"):
        classes = [keys.index(label.casefold()) for label in labels]
        tokens, terms = model.split(text), model.terms(text)
        norm = math.hypot(*(1 + math.log(n) for term, n in terms.items() if len(term) < 3))
        norms += int(norm * 2**16)
        documents.update(terms.keys())
        for term, count in terms.items():
            values = {
                "count": count,
                "binary": 1,
                "tfidf": 2**31 * count / len(tokens),
                None: 2**16 * (1 + math.log(count)) / max(norm, 1),
            }
            for c in classes:
                sums[term][c] += int(values[model.weight] + 0.5)
        content = 0
        for token in tokens:
            content = chain(content, xxh3(token.encode()))
        class_hashes = sum(model.columns["class_hash"][c] for c in classes) % 2**64
        fingerprints.append((chain(content, len(tokens)), class_hashes, sorted(classes)))
        if tokens and name == "auto":
            sample[content] = [model.tokens.index(token) for token in tokens]
    assert model.all_terms == {term: (documents[term], sums[term]) for term in sums}
    assert model.columns["counts"][2] == (norms if name == "auto" else 0)
    if version == "1":
        assert model.columns["combined"] == sorted(chain(*each[:2]) for each in fingerprints)
    else:
        sets = groups(model.columns["first_member"], model.columns["member_class"])
        held = zip(model.columns["text"], model.columns["label_set"], strict=True)
        wanted = [(text, classes) for text, _, classes in sorted(fingerprints)]
        assert [(text, sets[place]) for text, place in held] == wanted
    texts = groups(model.columns["first_token"], model.columns["tokens"])
    assert list(zip(model.columns["hash"], texts, strict=True)) == sorted(sample.items())


@pytest.mark.parametrize("version", ["1", "2"])
def test_an_export_has_no_fingerprints_sample_or_rare_terms(version):
    model = Model(GOLDEN / version / "auto-export.bw")
    assert model.columns["exported"] == [1]
    assert not any(any(model.columns[name]) for name in f"{SECTIONS['prints']} {SAMPLE}".split())
    assert min(documents for documents, _ in model.all_terms.values()) == 2
    assert set(model.tokens) == {token for term in model.all_terms for token in term}
    assert set(model.families) == {token[:4] for token in model.tokens[1:]}
