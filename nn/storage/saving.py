"""Saving a model as one safetensors file. docs/saving.md describes the format."""

from __future__ import annotations

import json
import os
from typing import Any

import numpy as np

from autograd import Node, Noise, Tensor
from nn.modules.holdings import Member, everything, is_ours, is_record, members, named
from nn.modules.module import Module
from nn.modules.ownership import checked_members
from nn.modules.scaling import Scaler
from nn.optimizers.optimizer import Optimizer
from nn.storage import descriptions
from nn.storage.container import Arrays, read, write
from nn.training.fits import Fits, fits_of
from nn.training.shuffling import Shuffling


def save(model: Module, path: str | os.PathLike[str], optimizer: Optimizer | None = None) -> None:
    """Write the architecture, weights and scalers, and the optimiser if given.

    Any file at `path` is replaced only once the new one is complete.
    """
    if not isinstance(model, Module):
        raise TypeError(
            f"the first argument must be an nn.Module, not a {type(model).__name__}. Call "
            "nn.save(model, path); for an estimator, save its .model_, which keeps any classes"
        )
    held = checked_members(model)
    arrays = {key: np.asarray(x, order="C") for key, x in _numbers(held).items()}
    modules = model.named_modules()
    contents = {
        "architecture": descriptions.describe(model),
        "shared": _shared(held),
        "feature_names": {p: m.feature_names for p, m in modules if m.feature_names is not None},
        "eval": [p for p, m in modules if not m.training],
        "unfitted": [p for p, m in modules if isinstance(m, Scaler) and not m.fitted],
        **_what_is_trained(model, held),
    }
    if optimizer is not None:
        contents["optimizer"] = _optimizer_contents(model, optimizer, arrays)
    write(path, json.dumps(contents), arrays)


def load(
    path: str | os.PathLike[str], *, into: Module | None = None, optimizer: bool = False
) -> Any:
    """The saved model, or with `optimizer=True` the pair (model, optimizer). It runs no code.

    A model with your own classes or functions in it cannot be rebuilt from a file. Build it, and
    pass it as `into`: it is filled in and returned, or left untouched if it does not match.
    """
    version, text, arrays = read(path)
    try:
        contents = json.loads(text)
        if optimizer and "optimizer" not in contents:
            raise _MismatchError("holds no optimiser. Save it with nn.save(model, path, optimizer)")
        model = _rebuilt(contents) if into is None else into
        held = members(model)
        contents = contents if version > 1 else _from_version_1(contents, model)
        _check_match(model, held, contents, arrays)
        resumed = _optimizer(contents["optimizer"], model, arrays) if optimizer else None
        shuffling = _shuffling(contents["optimizer"]["shuffling"]) if optimizer else None
        _fill(model, held, contents, arrays)
        if resumed is not None:
            Fits(resumed.count, shuffling).keep(model, resumed)
    except _MismatchError as error:
        raise ValueError(f"{path} {error}") from None
    except descriptions.NeedsCodeError as error:
        raise ValueError(
            f"{path} holds a model with your own {error} in it, and loading runs no code. Build "
            "the model, then call nn.load(path, into=model)"
        ) from None
    except (
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        RecursionError,
        MemoryError,
    ) as error:
        raise ValueError(
            f"{path} is damaged: its description of the model cannot be followed ({error!r}). "
            "Copy or save it again"
        ) from None
    return (model, resumed) if optimizer else model


class _MismatchError(Exception):
    """The file is valid, but does not hold what was asked for."""


def _from_version_1(contents: dict[str, Any], model: Module) -> dict[str, Any]:
    """It had no frozen leaves. It left out what is in a dataclass or the like, so that stays."""
    records = tuple([f"{m.path}." for m in everything(model) if is_record(m.value)])
    left_out = [m.path for m in members(model) if m.path.startswith(records)]
    return contents | {"fixed": [], "frozen": {}, "arrays": [], "stored": left_out}


def _numbers(held: list[Member]) -> dict[str, Any]:
    found = {}
    for member in held:
        x = member.value.counter if isinstance(member.value, Noise) else member.value
        if member.path == member.first_path and not isinstance(x, Module):
            if member.path in found:
                raise ValueError(f"two things in the model have the path {member.path}: rename one")
            if isinstance(x, Node) or x.dtype.kind in "fiub":
                found[member.path] = x.peek() if isinstance(x, Node) else x
    return found


def _shared(held: list[Member]) -> dict[str, str]:
    return {m.path: m.first_path for m in held if m.path != m.first_path}


def _what_is_trained(model: Module, held: list[Member]) -> dict[str, Any]:
    paths = {m.value: m.first_path for m in held if isinstance(m.value, Node)}
    frozen = {path: m._frozen for path, m in model.named_modules() if m._frozen is not None}
    return {
        "fixed": [path for leaf, path in paths.items() if not leaf.trainable],
        "frozen": {key: [paths[x] for x in leaves if x in paths] for key, leaves in frozen.items()},
        "stored": [m.path for m in everything(model) if m.is_stored],
        "arrays": [m.path for m in held if _is_own_array(m)],
    }


def _is_own_array(m: Member) -> bool:
    return isinstance(m.value, np.ndarray) and m.holder is vars(m.owner) and not is_ours(m.owner)


def _unmade(model: Module, contents: dict[str, Any]) -> dict[str, tuple[Module, str]]:
    """Saved arrays that this copy's `forward` has yet to make, each with its module and name."""
    modules, found = dict(model.named_modules()), {}
    for path in contents["arrays"]:
        owner, _, name = path.rpartition(".")
        module = modules.get(owner)
        if module is not None and not is_ours(module) and getattr(module, name, None) is None:
            found[path] = module, name
    return found


def _optimizer_contents(model: Module, optimizer: Optimizer, arrays: Arrays) -> dict[str, Any]:
    paths = {node: path for path, node in named(model, Node)}
    if not isinstance(optimizer, Optimizer) or not paths.keys() >= set(optimizer.parameters):
        raise ValueError(
            "the optimiser must be one that holds only this model's parameters. Keep any others "
            "in attributes of the model"
        )
    listed, order = [paths[p] for p in optimizer.parameters], fits_of(model, optimizer).shuffling
    for slot, leaves in optimizer.state.items():
        arrays |= {
            f"optimizer/{slot}/{p}": np.asarray(x.peek(), order="C") for p, x in zip(listed, leaves)
        }
    return {
        "settings": descriptions.describe_optimizer(optimizer),
        "parameters": listed,
        "steps": optimizer.steps,
        "shuffling": order and {"seed": order.seed, "state": order.rng.bit_generator.state},
    }


def _optimizer(saved: dict[str, Any], model: Module, arrays: Arrays) -> Optimizer:
    nodes = dict(named(model, Node))
    paths = saved["parameters"]
    optimizer = descriptions.build_optimizer(saved["settings"], [nodes[path] for path in paths])
    for slot, leaves in optimizer.state.items():
        for path, leaf in zip(paths, leaves):
            leaf.data = arrays[f"optimizer/{slot}/{path}"]
    optimizer.count.data = saved["steps"]
    return optimizer


def _shuffling(saved: dict[str, Any] | None) -> Shuffling | None:
    if saved is None:
        return None
    shuffling = Shuffling(saved["seed"])
    shuffling.rng.bit_generator.state = saved["state"]
    return shuffling


def _rebuilt(contents: dict[str, Any]) -> Module:
    model = descriptions.build(contents["architecture"])
    by_path = {member.path: member for member in members(model)}
    for path, first in contents["shared"].items():
        by_path[path].holder[by_path[path].key] = by_path[first].value
    return model


def _check_match(model: Module, held: list[Member], contents: Any, arrays: Arrays) -> None:
    repair = "Build the model as it was when saved, and pass it as `into`"
    wanted = _numbers(held)
    saved = {key for key in arrays if not key.startswith("optimizer/")}
    # What `forward` stores is no part of a model, though it may be a leaf in the other copy.
    stored = {m.path for m in everything(model) if m.is_stored}
    if missing := sorted(wanted.keys() - saved - {*contents["stored"]}):
        raise _MismatchError(f"has no {missing[0]}, which the model needs. {repair}")
    if extra := sorted(saved - wanted.keys() - stored - _unmade(model, contents).keys()):
        raise _MismatchError(f"holds {extra[0]}, for which the model has no place. {repair}")
    for member in held:
        if member.path in wanted and member.path in saved:
            shape, found = np.shape(wanted[member.path]), arrays[member.path].shape
            # An array such as a scaler's takes the saved shape, unless it cannot be replaced.
            fixed = not isinstance(member.value, np.ndarray) or isinstance(member.holder, tuple)
            if fixed and shape != found:
                raise _MismatchError(
                    f"has {member.path} in shape {found}, but the model's is {shape}. {repair}"
                )
    ours, theirs = (
        _activations(descriptions.describe(model)),
        _activations(contents["architecture"]),
    )
    if ours != theirs:
        raise _MismatchError(f"has the activations {theirs}, but the model has {ours}. {repair}")


def _activations(description: dict[str, Any]) -> list[str]:
    own = [description[key] for key in ("function", "activation") if key in description]
    return own + [name for layer in description.get("layers", ()) for name in _activations(layer)]


def _fill(model: Module, held: list[Member], contents: dict[str, Any], arrays: Arrays) -> None:
    names, in_eval, unfitted = contents["feature_names"], contents["eval"], contents["unfitted"]
    for member in held:
        x, saved = member.value, arrays.get(member.first_path)
        if saved is None:
            continue
        if isinstance(x, Node | Noise):
            leaf = x.counter if isinstance(x, Noise) else x
            leaf.data = saved if isinstance(leaf, Tensor) else saved.item()
        elif isinstance(member.holder, tuple):
            x[...] = saved
        else:
            member.holder[member.key] = saved
    for path, (module, name) in _unmade(model, contents).items():
        if path in arrays:
            vars(module)[name] = arrays[path]
    leaves = {m.path: m.value for m in held if isinstance(m.value, Node)}
    for path in leaves.keys() & contents["fixed"]:
        leaves[path].trainable = False
    for path, module in model.named_modules():
        if path in contents["frozen"]:
            vars(module)["_frozen"] = [leaves[x] for x in contents["frozen"][path] if x in leaves]
        module.training, module.feature_names = path not in in_eval, names.get(path)
        if isinstance(module, Scaler):
            module.fitted = path not in unfitted
