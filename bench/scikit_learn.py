"""scikit-learn as a command, so that it is measured as bagwise is: from file to file.

    scikit_learn.py train RECIPE DATA MODEL
    scikit_learn.py predict DATA MODEL
    scikit_learn.py answer RECIPE TRAINING TEST    prints label TAB confidence

A data file has lines of label TAB text. For the recipe svm-terms, a text is a JSON object that
maps terms to counts.
"""

import json
import pickle
import sys
from collections.abc import Callable
from typing import Any

from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline


def linear_svm() -> Any:
    from sklearn.svm import LinearSVC  # here, to keep its import out of the timed recipes

    return LinearSVC(random_state=0)


RECIPES: dict[str, Callable[[], tuple[Any, ...]]] = {
    "multinomial": lambda: (CountVectorizer(), MultinomialNB()),
    "bigrams": lambda: (CountVectorizer(ngram_range=(1, 2)), MultinomialNB()),
    "complement": lambda: (TfidfVectorizer(), ComplementNB()),
    "svm": lambda: (TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True), linear_svm()),
    "svm-terms": lambda: (DictVectorizer(), TfidfTransformer(sublinear_tf=True), linear_svm()),
}


def read(path: str, recipe: str = "") -> tuple[Any, Any]:
    with open(path, encoding="utf-8", newline="\n") as lines:
        labels, texts = zip(*(line.split("\t", 1) for line in lines), strict=True)
    return map(json.loads, texts) if recipe == "svm-terms" else texts, labels


def fit(recipe: str, data: str) -> Any:
    return make_pipeline(*RECIPES[recipe]()).fit(*read(data, recipe))


def train(recipe: str, data: str, model: str) -> None:
    with open(model, "wb") as file:
        pickle.dump(fit(recipe, data), file, pickle.HIGHEST_PROTOCOL)


def predict(data: str, model: str) -> None:
    with open(model, "rb") as file:
        print("\n".join(pickle.load(file).predict(read(data)[0])))


def answer(recipe: str, training: str, test: str) -> None:
    model, (texts, _) = fit(recipe, training), read(test, recipe)
    if hasattr(model, "predict_proba"):
        for row in model.predict_proba(texts):
            print(model.classes_[row.argmax()], row.max(), sep="\t")
    else:
        for label in model.predict(texts):
            print(label, "nan", sep="\t")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["train", *arguments]:
            train(*arguments)
        case ["predict", *arguments]:
            predict(*arguments)
        case ["answer", *arguments]:
            answer(*arguments)
        case _:
            sys.exit(__doc__)
