"""Renders labelling configs and screens. Every value is escaped unless a template says otherwise."""

from __future__ import annotations

from functools import cache
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup


def render(name: str, **values: Any) -> str:
    return _environment().get_template(name).render(values)


def _literal(name: str) -> Markup:
    """The attributes of a choice or label. Label Studio would swap a `$word` in its value for task data."""
    if "$" not in name:
        return Markup('value="{}"').format(name)
    return Markup('value="{}" alias="{}"').format(name.replace("$", "$\u200b"), name)


@cache
def _environment() -> Environment:
    loader = ChoiceLoader([PackageLoader(__package__, folder) for folder in ("label_config", "screens")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["literal"] = _literal
    return environment
