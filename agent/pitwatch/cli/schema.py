"""`pitwatch schema`: a JSON Schema, or the AsyncAPI description."""

import argparse
import json

from pitwatch.schemas.asyncapi import asyncapi_document
from pitwatch.schemas.messages import PAYLOADS, message_schema
from pitwatch.schemas.site_file import site_schema

_DOCUMENTS = {"site": site_schema, "asyncapi": asyncapi_document}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what",
        choices=["site", *PAYLOADS, "asyncapi"],
        help="the site file, one kind of MQTT payload, or every topic",
    )


def run(arguments: argparse.Namespace) -> int:
    what = arguments.what
    document = _DOCUMENTS[what]() if what in _DOCUMENTS else message_schema(what)
    print(json.dumps(document, indent=2, ensure_ascii=False))
    return 0
