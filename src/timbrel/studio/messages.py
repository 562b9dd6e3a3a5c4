"""Reading what a page sends, which is checked like any other input."""

import json
from typing import Any

from timbrel.errors import DataError


class Message:
    """A JSON object whose fields must have the type that they are asked for."""

    def __init__(self, text: str | bytes) -> None:
        try:
            self.fields: dict[str, Any] = {**json.loads(text)}
        except (ValueError, TypeError, RecursionError) as error:
            raise DataError("The request is not a JSON object.") from error

    def get[Value](self, name: str, kind: type[Value]) -> Value:
        value = self.fields.get(name)
        if not isinstance(value, kind):
            raise DataError(f"The request needs '{name}', of type {kind.__name__}.")
        return value

    def texts(self, name: str) -> list[str]:
        return [str(item) for item in self.get(name, list)]
