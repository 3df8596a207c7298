"""Writes each operation's example as the arguments of a Python call, for the tests."""

import json
import re
from typing import Any

from derive.description import Description, Operation, Parameter
from derive.python import signature


def value_of(parameter: Parameter, text: str) -> Any:
    if parameter.type == "ConstView":
        return {"image": text}
    if parameter.type == "bool":
        return True
    if parameter.type == "SampleType":
        return signature.in_numpy_terms(text)
    if parameter.type == "std::string" or not re.match(r"[-\d]", text):
        return text
    numbers = [json.loads(number) for number in re.split("[,x]", text)]
    if len(numbers) == 1 and parameter.type != "ChannelSet":
        return numbers[0]
    return numbers[::-1] if parameter.type == "Size" else numbers


def example(operation: Operation) -> dict[str, Any]:
    parameters = {p.name.replace("_", "-"): p for p in operation.parameters + operation.optional}
    flags = re.findall(r"--([a-z][\w-]*)(?: (?!--)(\S+))?", operation.comment.tags["example"])
    return {
        "arguments": {
            signature.python_name(parameters[flag]): value_of(parameters[flag], text)
            for flag, text in flags
        },
        "flags": operation.comment.tags["example"],
        "is_command": operation.has_derived_command,
        "types": operation.types,
        "channels": list(map(int, operation.comment.tags.get("channels", "1 2 3 4").split())),
    }


def table(description: Description) -> str:
    return json.dumps({operation.name: example(operation) for operation in description.operations})
