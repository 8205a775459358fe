"""Loading the installed plugins, each on its own so that a broken one harms no other."""

import dataclasses
import functools
import logging
import threading
from collections import defaultdict
from collections.abc import Iterable
from importlib import metadata
from typing import Any

import pluggy

from stabrbm.errors import StabrbmError
from stabrbm.registry import hooks
from stabrbm.registry.families import CodeFamily, Family, ModelFamily, PluginError, one_line
from stabrbm.registry.parameters import nearest

_OFFERS = {"stabrbm_codes": CodeFamily, "stabrbm_models": ModelFamily}


class Catalog:
    """Every family on offer. Codes and models share one set of names."""

    def __init__(self) -> None:
        self._claims: defaultdict[str, list[Family]] = defaultdict(list)
        self._failures: list[str] = []
        self._has_begun, self._loading = False, threading.RLock()

    def load(self) -> None:
        with self._loading:
            if self._has_begun:  # or is under way, since a plugin may look a family up while it is imported
                return
            self._has_begun = True
            try:
                for entry in {entry.value: entry for entry in metadata.entry_points(group=hooks.PROJECT)}.values():
                    self._add(entry)
            except KeyboardInterrupt:
                catalog.cache_clear()  # a notebook lives on, and must not keep half of the families
                raise
            for problem in self.problems():
                logging.getLogger("stabrbm").warning("Warning: %s", problem)

    def _add(self, entry: metadata.EntryPoint) -> None:
        plugin = f"plugin {entry.name!r} ({entry.value})"
        try:
            for family in _families_of(entry.load()):
                self._claims[family.name].append(dataclasses.replace(family, plugin=plugin))
        except (Exception, SystemExit) as error:
            cause = str(error) if isinstance(error, StabrbmError) else one_line(error)
            self._failures.append(f"{plugin} failed to load: {cause}")

    def put(self, family: Family) -> None:
        """Add a family, in place of an earlier one of that name from the same place."""
        self.load()
        if others := [other for other in self._claims.get(family.name, []) if other.plugin != family.plugin]:
            raise PluginError(_clash([*others, family]))
        self._claims[family.name] = [family]

    def families(self) -> list[Family]:
        """The families that can be used, by name."""
        self.load()
        return [claims[0] for _, claims in sorted(self._claims.items()) if len(claims) == 1]

    def problems(self) -> list[str]:
        self.load()
        return self._failures + [_clash(claims) for claims in self._claims.values() if len(claims) > 1]

    def find(self, name: str, what: str) -> Family:
        self.load()
        if not isinstance(name, str):
            raise StabrbmError(f"a {what} is named by text, such as 'toric2d', not by a {type(name).__name__}")
        if name not in self._claims:
            hint = nearest(name, self._claims) or "`stabrbm codes` lists them"
            failures = f"\nNote that {'; '.join(self._failures)}" if self._failures else ""
            raise StabrbmError(f"unknown {what} {name!r}: {hint}{failures}")
        if len(self._claims[name]) > 1:
            raise PluginError(_clash(self._claims[name]))
        return self._claims[name][0]


@functools.cache
def catalog() -> Catalog:
    return Catalog()


def _families_of(plugin: Any) -> list[Family]:
    # A manager of its own: pluggy keeps a plugin that it has refused, and one raising hook aborts the others.
    manager = pluggy.PluginManager(hooks.PROJECT)
    manager.add_hookspecs(hooks)
    manager.register(plugin)
    manager.check_pending()
    if not manager.get_hookcallers(plugin):
        raise PluginError(f"it has no function {' or '.join(_OFFERS)} marked with @stabrbm.hookimpl")
    families: list[Any] = []
    for hook, expected in _OFFERS.items():
        caller = getattr(manager.hook, hook)
        for offered in caller() or [None] * len(caller.get_hookimpls()):
            for family in offered if isinstance(offered, Iterable) else [offered]:
                if not isinstance(family, expected):
                    raise PluginError(f"{hook} gave {type(family).__name__}, not a list of {expected.__name__}")
                families.append(family)
    return families


def _clash(claims: list[Family]) -> str:
    plugins = " and by ".join(family.plugin for family in claims)
    return f"the name {claims[0].name!r} is claimed by {plugins}: rename or remove one"
