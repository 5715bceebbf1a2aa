"""Prints the schemas that pydantic makes, in the shapes that model providers have refused."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter


class Place(BaseModel):
    row: int
    inside: "Place | None" = None


class Move(BaseModel):
    action: Literal["move"]
    to: Place


class Say(BaseModel):
    action: Literal["say"]
    text: str


class Resign(BaseModel):
    action: Literal["resign"]


class ById(BaseModel):
    id: int


class ByName(BaseModel):
    name: str


class Nothing(BaseModel):
    pass


class Lists(BaseModel):
    any: list[Any]
    pair: tuple[int, str]


types: dict[str, Any] = {
    "dispatch": Annotated[Move | Say | Resign, Field(discriminator="action")],
    "untagged": ById | ByName,
    "nothing": Nothing,
    "dictionary": dict[str, Any],
    "lists": Lists,
    "place": Place,
}
print(json.dumps({name: TypeAdapter(kind).json_schema() for name, kind in types.items()}))
