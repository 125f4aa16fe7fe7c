"""JSON and XML label files, with faults that name the line."""

import json
from typing import Any, NamedTuple
from xml.parsers import expat

from sedlib.data.labels.collector import Unreadable


class Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    line: int
    text: list[str]
    """The pieces of text up to the next element."""


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise Unreadable(f"not valid JSON: {error.msg}", error.lineno) from None
    except RecursionError:
        raise Unreadable("nested too deeply for a label file") from None


def elements(text: str) -> list[Element]:
    """All elements, in the order in which they open."""
    parser, found = expat.ParserCreate(), list[Element]()

    def on_element(tag: str, attributes: dict[str, str]) -> None:
        found.append(Element(tag, attributes, parser.CurrentLineNumber, []))

    def on_entity(*_: object) -> None:
        raise Unreadable("declares an XML entity, which no label file does", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EntityDeclHandler = on_element, on_entity
    parser.CharacterDataHandler = lambda piece: found[-1].text.append(piece)
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise Unreadable(f"not valid XML: {expat.ErrorString(error.code)}", error.lineno) from None
    return found
