"""The hooks that a plugin may implement. Built-in families use these and nothing else."""

from collections.abc import Iterable

import pluggy

from stabrbm.registry.families import CodeFamily, ModelFamily

PROJECT = "stabrbm"
"""The name of the pluggy project, and of the entry-point group."""

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def stabrbm_codes() -> Iterable[CodeFamily]:
    """The families of codes that this plugin offers."""
    raise NotImplementedError


@hookspec
def stabrbm_models() -> Iterable[ModelFamily]:
    """The families of Hamiltonians that this plugin offers."""
    raise NotImplementedError
