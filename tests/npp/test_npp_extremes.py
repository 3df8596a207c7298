"""No extreme of any argument of any function crashes, and a refused call writes nothing.

test_npp_arguments.py says which status each fault gives.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
from npp_binding import DEFINITIONS, TABLE, HostMemory, is_pointer, our_npp
from npp_other_samples import make_any_sample
from nppgen.declarations import Declaration
from nppgen.table import Family, Function, StreamFrom

STATUS = next(enum.values for enum in DEFINITIONS.enums if enum.name == "NppStatus")
FAMILIES = [
    family
    for header in TABLE.headers
    for family in header.families
    if family.functions[0].returns == "NppStatus" and family.name != "nppSetStream"
]
INTEGERS = [0, -1, 2**31 - 1, -(2**31)]
REALS = [0, -1, 1e-38, 3e38, -3e38, np.inf, -np.inf, np.nan]
DOUBLES = [*REALS, 1e300, 5e-324]


def extremes_of(function: Function, parameter: Declaration, good: Any) -> Iterator[Any]:
    """Leaves out those that only make a buffer seem larger than it is, which nothing can tell."""
    if re.search("Step$", parameter.name):
        yield from (np.full_like(good, step) if parameter.bounds else step for step in (0, 1, -1))
    elif isinstance(good, np.ndarray):
        numbers = {"f4": REALS, "f8": DOUBLES, "i4": INTEGERS}.get(good.dtype.str[1:], [0])
        for number in numbers:
            yield np.full_like(good, number)
            yield np.r_[number, good.ravel()[1:]].astype(good.dtype)
    elif isinstance(good, list):
        yield from ([*good[:-1], last] for last in (None, good[-1] + 1))
    elif is_pointer(parameter):
        yield from [good + 1] if good else []
    elif parameter.type in ("NppiSize", "NppiPoint", "NppiRect"):
        for number in INTEGERS:
            yield (number,) * len(good)
            yield from ((*good[:i], number, *good[i + 1 :]) for i in range(len(good)))
    elif parameter.type == "size_t":
        yield from (0, 2**62, 2**64 - 1)
    elif re.search("(32f|64f|double)$", parameter.type):
        yield from REALS if parameter.type.endswith("32f") else DOUBLES
    elif function.name == "nppiEvenLevelsHost_32s" and parameter.name == "nLevels":
        yield from (0, -1, 1)
    elif not isinstance(good, tuple):
        yield from INTEGERS
    if is_pointer(parameter):
        yield None


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_an_extreme_argument_gives_a_status(family: Family) -> None:
    memory = HostMemory()
    # The older form of a function only passes its arguments to the same adapter.
    for function in (f for f in family.functions if f.stream is not StreamFrom.PROCESS):
        sample = make_any_sample(function, memory)
        assert sample.run(our_npp()) >= 0, function.name
        sample.restore()
        for parameter in function.parameters:
            for value in extremes_of(function, parameter, sample.arguments[parameter.name]):
                call = f"{function.name} with {parameter.name} = {value}"
                status = sample.run(our_npp(), **{parameter.name: value})
                assert status in STATUS.values() and status != STATUS["NPP_ERROR"], call
                if status < 0:
                    assert sample.is_untouched(), call
                else:
                    sample.restore()
