"""Tool definitions as TypeScript types, which is close to how OpenAI's models are shown them."""

import json
from collections.abc import Sequence
from typing import Any

from turnkeep.messages import Json

_DEEPEST = 12


def describe_tools(tools: Sequence[Json]) -> str:
    return f"namespace functions {{\n\n{''.join(map(_function, tools))}}} // namespace functions"


def _function(tool: Json) -> str:
    function = tool.get("function")
    if not isinstance(function, dict):
        return json.dumps(tool, ensure_ascii=False) + "\n\n"
    parameters = function.get("parameters")
    takes = f"_: {_type(parameters, 0)}" if isinstance(parameters, dict) and parameters.get("properties") else ""
    return f"{_comment(function)}type {function.get('name')} = ({takes}) => any;\n\n"


def _comment(schema: Any) -> str:
    return f"// {schema['description']}\n" if isinstance(schema, dict) and schema.get("description") else ""


def _type(schema: Any, depth: int) -> str:
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return json.dumps(schema, ensure_ascii=False)
    match schema:
        case {"enum": [*values]}:
            return " | ".join(json.dumps(value, ensure_ascii=False) for value in values)
        case {"anyOf": [*options]} | {"oneOf": [*options]} | {"allOf": [*options]}:
            return " | ".join(_type(option, depth + 1) for option in options)
        case {"items": items}:
            return _type(items, depth + 1) + "[]"
        case {"properties": {**properties}}:
            required = schema["required"] if isinstance(schema.get("required"), list) else []
            members = "".join(
                f"{_comment(member)}{name}{'' if name in required else '?'}: {_type(member, depth + 1)},\n"
                for name, member in properties.items()
            )
            shared = _type({"properties": schema["$defs"]}, depth + 1) if "$defs" in schema else ""
            return f"{{\n{members}}}{shared}"
    return str(schema.get("type", "any"))
