"""Field types that accept values as people type them, and errors in plain words."""

import difflib
import re
from collections.abc import Callable
from typing import Annotated, Any, TypeVar, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo

from popout.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
Location = tuple[int | str, ...]

_THOUSANDS = r"[+-]?[1-9]\d{0,2}%s\d{3}"


class Settings(BaseModel):
    """Frozen, finite, and with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def _number(value: Any, info: ValidationInfo) -> Any:
    """Accept a decimal comma, unless the text could also be a whole number in thousands."""
    if not isinstance(value, str):
        return value
    grouping = r"\." if info.context and info.context["decimal_comma"] else ","
    if re.fullmatch(_THOUSANDS % grouping, value):
        whole, rest = re.split("[.,]", value)
        raise ValueError(f"it could be read two ways; write {whole}{rest} or {whole}.{rest}0")
    return value.replace(",", ".").replace("\N{MINUS SIGN}", "-")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Number = Annotated[float, BeforeValidator(_number)]
Whole = Annotated[int, BeforeValidator(_number)]
Positive = Annotated[Number, Field(gt=0)]
NotNegative = Annotated[Number, Field(ge=0)]
Share = Annotated[Number, Field(ge=0, le=1)]
Count = Annotated[Whole, Field(ge=1)]
AnyCase = BeforeValidator(_lower)
Name = Annotated[str, AnyCase, Field(min_length=1)]


def validate(
    model: type[Model],
    values: Any,
    place: Callable[[Location], str],
    *,
    decimal_comma: bool = False,
) -> Model:
    """Build ``model``, or raise one error with every problem; ``place`` says where each is."""
    try:
        return model.model_validate(values, context={"decimal_comma": decimal_comma})
    except ValidationError as error:
        lines = [f"{place(item['loc'])}: {_explain(model, item)}" for item in error.errors()]
        raise InputError("\n".join(lines[:20])) from None


def _explain(model: type[BaseModel], problem: Any) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        known = _keys_at(model, problem["loc"][:-1])
        close = difflib.get_close_matches(str(problem["loc"][-1]), known, n=1)
        fix = f"Did you mean {close[0]}?" if close else f"Remove it, or use: {', '.join(known)}."
        return f"{key} is not a known key. {fix}"
    if problem["type"] == "missing":
        return f"{key} is missing. Add it."
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if problem["type"] == "model_type":
        message = "it should be a group of 'key: value' lines"
    if isinstance(problem["input"], dict):
        return f"{key or 'settings'}: {message}."
    given = "empty" if problem["input"] is None else repr(problem["input"])[:60]
    return f"{key or 'the content'} is {given}, but {message}."


def _keys_at(annotation: Any, location: Location) -> list[str]:
    """List the keys that the model found at ``location`` accepts."""
    if not (isinstance(annotation, type) and not get_args(annotation)):
        return [key for inner in get_args(annotation) for key in _keys_at(inner, location)]
    if not issubclass(annotation, BaseModel):
        return []
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    for depth, step in enumerate(location):
        if step in fields:
            return _keys_at(fields[str(step)].annotation, location[depth + 1 :])
    return list(fields)
