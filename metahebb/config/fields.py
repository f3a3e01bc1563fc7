"""The building blocks of a setting: its limits, its description and its strictness."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, with_config

MOST_STEPS = 10**7
# Stands in a config for an env or rule that was given as a Python object.
FROM_PYTHON = "<python>"

strict = with_config(ConfigDict(extra="forbid", allow_inf_nan=False))
Lower = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Upper = BeforeValidator(lambda value: value.upper() if isinstance(value, str) else value)
Step = Annotated[int, Field(ge=0, le=MOST_STEPS)]
Span = Annotated[int, Field(ge=1, le=MOST_STEPS)]


def about(text: str, **limits: Any) -> Any:
    return Field(description=text, **limits)
