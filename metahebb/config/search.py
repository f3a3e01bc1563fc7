"""Settings of the evolution strategy."""

from dataclasses import dataclass
from typing import Annotated, Literal

from metahebb.config.fields import Lower, about, strict
from metahebb.errors import InputError


@strict
@dataclass(frozen=True)
class SearchConfig:
    """The evolution strategy."""

    strategy: Annotated[
        Literal["cma", "full-cma", "sep-cma", "open-es", "pgpe", "snes"],
        Lower,
        about("`cma` is full CMA-ES on small genomes and separable on large ones."),
    ] = "cma"
    population: Annotated[int, about("Individuals in a generation.", ge=4, le=10**6)] = 64
    sigma: Annotated[
        float | None,
        about(
            "Initial deviation of the genes; unset, 4 ÷ inputs, kept in [0.05, 1].", gt=0, le=1e6
        ),
    ] = None
    spread: Annotated[
        float, about("If above 0, the first mean is drawn from U[-spread, spread].", ge=0, le=1e6)
    ] = 0.0
    penalty: Annotated[float, about("Fitness lost for each unit of mean(gene²).", ge=0)] = 0.0
    optimiser: Annotated[
        Literal["adam", "sgd", "rmsprop"], Lower, about("For open-es and pgpe.")
    ] = "adam"
    learning_rate: Annotated[float, about("For open-es and pgpe.", gt=0)] = 0.03
    learning_rate_decay: Annotated[float, about("Its factor each generation.", gt=0, le=1)] = 1.0
    sigma_decay: Annotated[
        float, about("For open-es: sigma's factor each generation.", gt=0, le=1)
    ] = 1.0

    def __post_init__(self) -> None:
        if self.strategy in ("open-es", "pgpe") and self.population % 2:
            raise InputError(
                f"{self.strategy} mirrors its samples, so the population must be even: "
                f"use {self.population + 1}"
            )
