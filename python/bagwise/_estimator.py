"""scikit-learn's protocol for a classifier of text, without needing or importing scikit-learn."""

from __future__ import annotations

import inspect
import reprlib
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from typing_extensions import Self


class _NotFittedError(ValueError, AttributeError):
    pass


def not_fitted() -> Exception:
    # Whoever means to catch scikit-learn's exception has imported it.
    error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", _NotFittedError)
    return error("this Classifier is not fitted yet; call fit, or get one from bagwise.load")


class Estimator:
    """The parameters are the constructor's keywords, which it stores unchanged as attributes."""

    _estimator_type = "classifier"  # scikit-learn before 1.6

    @classmethod
    def _parameters(cls) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(cls).parameters

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters by name."""
        return {name: getattr(self, name) for name in self._parameters()}

    def set_params(self, **params: Any) -> Self:
        """Changes parameters for the next `fit`."""
        known = self._parameters()
        if unknown := params.keys() - known:
            raise ValueError(f"no parameter {min(unknown)!r}; choose from {', '.join(known)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        changed = (
            f"{name}={reprlib.repr(getattr(self, name))}"
            for name, parameter in self._parameters().items()
            if repr(getattr(self, name)) != repr(parameter.default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def get_metadata_routing(self) -> Any:
        """For scikit-learn's metadata routing: each method takes whatever is on offer."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        for name in ("unlabelled", "keywords"):
            request.fit.add_request(param=name, alias=True)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type="classifier",
            target_tags=TargetTags(required=True, multi_output=True),
            classifier_tags=ClassifierTags(multi_label=True),
            input_tags=InputTags(one_d_array=True, two_d_array=False, string=True),
        )
