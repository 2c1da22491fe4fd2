"""scikit-learn estimators that do their own scaling. They need the extra `sklearn`."""

from nn.estimators.classifier import Classifier
from nn.estimators.regressor import Regressor

__all__ = ["Classifier", "Regressor"]
