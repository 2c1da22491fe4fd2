"""Compiled code sees changes to the objects, classes and modules that a function reads."""

import dataclasses
import enum
import logging
import operator
import threading
import types
import typing

import numpy as np
import pandas as pd
import pytest

from autograd import Tensor
from tests.autograd.compiler.scenes import check_changes_are_seen

SCENES, AWKWARD_SCENES = [], []
scene, awkward_scene = SCENES.append, AWKWARD_SCENES.append


@scene
def attributes_of_a_function():
    def f(x):
        return x * getattr(f, "rate", 1.0)

    yield f
    f.rate = 2.0
    yield
    f.rate = 3.0
    yield


@scene
def attributes_of_a_module():
    config = types.ModuleType("config")
    config.rate, config.table = 2.0, np.ones(3)
    yield lambda x: x * config.rate + config.table * 2
    config.rate = 3.0
    yield
    config.table[1] = 4
    yield


@scene
def attribute_that_a_module_gains():
    config = types.ModuleType("config")
    yield lambda x: x * getattr(config, "rate", 1.0)
    config.rate = 3.0
    yield


@scene
def methods_and_attributes():
    class Base:
        rate = 2.0

        def shift(self):
            return 1.0

    class Model(Base):
        def __init__(self):
            self.weights = np.ones(3)

        @property
        def doubled(self):
            return self.weights * 2

        def forward(self, x):
            return x * self.rate * self.doubled + super().shift()

    model = Model()
    yield model.forward
    model.weights[0] = 3
    yield
    Base.rate = 3.0
    yield
    Base.shift = lambda self: 2.0
    yield
    Model.rate = 4.0
    yield
    model.rate = 5.0
    yield
    del model.rate
    yield


@scene
def override_that_a_class_gains():
    class Base:
        rate = 2.0

    class Config(Base):
        pass

    yield lambda x: x * Config.rate
    Config.rate = 3.0
    yield


@scene
def callable_dataclass_with_slots():
    @dataclasses.dataclass(slots=True)
    class Line:
        slope: float

        def __call__(self, x):
            return x * self.slope

    line = Line(2.0)
    yield line
    line.slope = 3.0
    yield


@scene
def enums_and_named_tuples():
    class Kind(enum.Enum):
        UP, DOWN = 1, -1

    class Pair(typing.NamedTuple):
        kind: Kind
        table: np.ndarray

    pair = Pair(Kind.UP, np.ones(3))
    yield lambda x: (x if pair.kind is Kind.UP else -x) * pair.table
    pair.table[0] = 2
    yield
    pair = pair._replace(kind=Kind.DOWN)
    yield


@scene
def attribute_with_a_computed_name():
    class Rates:
        layer0 = 2.0

    yield lambda x: sum(x * getattr(Rates, f"layer{i}") for i in range(1))
    Rates.layer0 = 3.0
    yield


@scene
def namespace_that_holds_things_it_never_uses():
    model = types.SimpleNamespace(rate=2.0, log=logging.getLogger("model"), lines=iter("ab"))
    yield lambda x: x * model.rate
    model.rate = 3.0
    yield


@awkward_scene
def attributes_of_a_tensor_subclass():
    class Parameter(Tensor):
        scale = 2.0

    p = Parameter([1, 2, 3])
    yield lambda x: x * p * p.scale
    p.scale = 3.0
    yield


@awkward_scene
def method_of_an_enum():
    class Activation(enum.Enum):
        LINEAR = 1

        def apply(self, x):
            return x * slope

    activation, slope = Activation.LINEAR, 2.0
    yield lambda x: activation.apply(x)
    slope = 3.0
    yield


@awkward_scene
def objects_from_libraries():
    line, rate_of = np.polynomial.Polynomial([1.0, 2.0]), operator.attrgetter("rate")
    settings, usual = types.SimpleNamespace(rate=2.0, on=1), types.SimpleNamespace(rate=3.0, on=0)
    yield lambda x: x * line(2.0) * rate_of(settings) + (settings == usual)
    line.coef[0] = 7
    yield
    settings.rate = 3.0
    yield
    settings.on = 0
    yield


@awkward_scene
def data_frame_and_thread_local():
    frame, local = pd.DataFrame({"a": [1.0, 2.0, 3.0]}), threading.local()
    local.rate = 1.0
    yield lambda x: x * frame["a"].to_numpy() * local.rate
    frame["a"] = 5.0
    yield
    local.rate = 2.0
    yield


@awkward_scene
def pattern_matching():
    def f(x):
        match settings:
            case types.SimpleNamespace(rate=found):
                return x * found

    settings = types.SimpleNamespace(rate=2.0)
    yield f
    settings.rate = 3.0
    yield


@awkward_scene
def attributes_replaced_wholesale():
    class Settings:
        rate = 1.0

    settings = Settings()
    settings.unused = 0
    yield lambda x: x * settings.rate
    del settings.unused
    settings.rate = 2.0
    yield
    settings.__dict__ = {"rate": 3.0}
    yield


@pytest.mark.parametrize("scene", SCENES)
def test_a_change_is_seen_and_the_function_still_compiles(scene):
    check_changes_are_seen(scene)


@pytest.mark.parametrize("scene", AWKWARD_SCENES)
def test_a_change_is_seen_whether_or_not_it_compiles(scene):
    check_changes_are_seen(scene, must_compile=False)
