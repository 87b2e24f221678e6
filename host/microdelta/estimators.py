"""Estimators for scikit-learn's pipelines and searches. They do not need it to be installed."""

from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from microdelta import data, estimator_input, windows
from microdelta.data import Dataset
from microdelta.data.table import is_unnamed
from microdelta.fitting import fit, named_options
from microdelta.model import Model
from microdelta.tasks.answers import class_numbers, quantities
from microdelta.training.options import Settings
from microdelta_firmware.errors import MicrodeltaError
from microdelta_firmware.model.scaling import Floats

SETTLED_ROWS = 500  # enough to fix each input's scale for good


class _Estimator(Settings):
    """The parameters are those of `microdelta.train`. `model_` is the Model to save or deploy."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise MicrodeltaError(f"{name!r} is not one of {', '.join(self.get_params())}.")
            setattr(self, name, value)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    @property
    def n_features_in_(self) -> int:
        return len(self._model.conventions.columns(self._model.inputs))

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        names = self._model.conventions.columns(self._model.inputs)
        if all(map(is_unnamed, names)):
            raise AttributeError("It was not fitted on a data frame, so its inputs have no names.")
        return np.array(names, object)

    @property
    def _model(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise estimator_input.not_fitted(type(self).__name__)
        return self.model_

    def _checked(self, X: Any, *, fitted: bool = True) -> Any:
        columns = self.n_features_in_ if fitted else None
        if self.window is not None:  # recordings
            return X
        return estimator_input.rows(X, type(self).__name__, columns)

    def _read(self, X: Any, y: Any, task: str) -> Dataset:
        X, y = self._checked(X, fitted=False), estimator_input.answers(y, type(self).__name__)
        read = data.from_arrays if self.window is None else windows.from_recordings
        return read(X, y, task=task)

    def _fit(self, dataset: Dataset, *, partial: bool) -> Self:
        if dataset.labels and len(dataset.labels) < 2:
            raise MicrodeltaError(
                f"y holds one class, {dataset.labels[0]!r}, so there is nothing to tell apart. Add "
                "rows of another, or name all in partial_fit's `classes`."
            )
        self.model_ = fit(dataset, named_options(self.get_params()))
        unsettled = (
            partial and self.window is None and self.lags is None and len(dataset) < SETTLED_ROWS
        )
        self._early = dataset if unsettled else None
        return self

    def _go_on(self, X: Any, y: Any) -> Self:
        """Learn as a board does.

        A first batch may be too small to show the inputs' ranges, so while rows are few they are
        kept, and trained on afresh each time that they double.
        """
        model, early = self.model_, self._early
        X = self._checked(X)
        model.learn(X, y)
        if early is None or early.y is None:
            return self
        x = model.rows(X)
        more = (
            quantities(y, len(x), model.targets) if model.labels is None else model.class_numbers(y)
        )
        zeros = np.zeros(len(early) + len(x), np.int64)
        x, answers = np.concatenate([early.x, x]), np.concatenate([early.y, more])
        self._early = replace(
            early, x=x, y=answers, labels=model.labels, recording=zeros, source=zeros
        )
        if len(x) < 2 * model.history.rows:
            return self
        return self._fit(self._early, partial=True)


class Classifier(_Estimator):
    """Predictions are those of the fixed-point network, as a board would give them."""

    def fit(self, X: Any, y: Any) -> Self:
        y = estimator_input.labels(y)
        self._fit(self._read(X, y, "classify"), partial=False)
        return self._name_classes(y)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Train on the first call, then learn each row as a board does.

        `classes`, on the first call, lists every label that will come.
        """
        y = estimator_input.labels(y)
        if self.__sklearn_is_fitted__():
            return self._go_on(X, y)._name_classes(self.classes_, y)
        dataset = self._read(X, y, "classify")
        if classes is not None and dataset.labels is not None:
            _, labels = class_numbers(dataset.labels, classes, len(classes))
            dataset = replace(dataset, labels=labels)
        return self._fit(dataset, partial=True)._name_classes(y if classes is None else classes, y)

    def predict(self, X: Any) -> NDArray[Any]:
        numbers = self._model.class_numbers(self._model.predict(self._checked(X)))
        return self.classes_[np.argsort(self._numbers)[numbers]]

    def predict_proba(self, X: Any) -> Floats:
        """(rows, classes), in the order of `classes_`."""
        return self._model.predict_proba(self._checked(X))[:, self._numbers]

    def score(self, X: Any, y: Any) -> float:
        """Accuracy."""
        return self._model.score(self._model.predict(self._checked(X)), y)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags())

    def _name_classes(self, *given: Any) -> Self:
        """`classes_` is sorted and has the caller's own type, with one spelling of each label."""
        spellings = np.unique(np.concatenate([np.asarray(each).ravel() for each in given]))
        numbers = self.model_.class_numbers(spellings)
        first = np.sort(np.unique(numbers, return_index=True)[1])
        self.classes_: NDArray[Any] = spellings[first]
        self._numbers = numbers[first]
        return self


class Regressor(_Estimator):
    """Predictions are those of the fixed-point network, as a board would give them."""

    def fit(self, X: Any, y: Any) -> Self:
        return self._fit(self._read(X, y, "regress"), partial=False)

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Train on the first call, then learn each row as a board does."""
        if self.__sklearn_is_fitted__():
            return self._go_on(X, y)
        return self._fit(self._read(X, y, "regress"), partial=True)

    def predict(self, X: Any) -> Floats:
        return self._model.predict(self._checked(X)).astype(np.float64)

    def score(self, X: Any, y: Any) -> float:
        """R², averaged over the targets. A constant target scores 0."""
        predicted = self.predict(X)
        wanted = quantities(y, len(predicted), self.model_.targets)
        error = np.mean(np.square(predicted.reshape(wanted.shape) - wanted), axis=0)
        spread = wanted.var(axis=0)
        return float(np.mean(1 - np.divide(error, spread, np.ones_like(error), where=spread > 0)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        targets = TargetTags(required=True, multi_output=True)
        return Tags("regressor", targets, regressor_tags=RegressorTags())
