"""A Naive Bayes classifier for raw text.

>>> model = Classifier().fit(["my card never arrived", "refund my fee"], ["card", "fees"])
>>> model.predict(["where is the card"])[0]
'card'
"""

from ._classifier import Classifier, load
from ._core import VERSION
from ._explain import ExplainedClass, ExplainedTerm, Explanation

__all__ = ["Classifier", "ExplainedClass", "ExplainedTerm", "Explanation", "load"]
__version__ = VERSION
