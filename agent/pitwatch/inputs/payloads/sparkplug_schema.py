"""The parts of the Sparkplug B payload that carry readings, declared to protobuf.

Declared here rather than generated, so that it fits whichever protobuf is installed. Text is
taken as bytes, since one name in another encoding must not spoil a message.
"""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
# Each field's number and type. "*" repeats; "|" is one of the alternatives called "value".
_MESSAGES = {
    "Payload": {
        "timestamp": (1, "uint64"),
        "metrics": (2, "*Metric"),
        "seq": (3, "uint64"),
        "uuid": (4, "bytes"),
        "body": (5, "bytes"),
    },
    "Metric": {
        "name": (1, "bytes"),
        "alias": (2, "uint64"),
        "timestamp": (3, "uint64"),
        "datatype": (4, "uint32"),
        "is_historical": (5, "bool"),
        "is_null": (7, "bool"),
        "properties": (9, "PropertySet"),
        "int_value": (10, "|uint32"),
        "long_value": (11, "|uint64"),
        "float_value": (12, "|float"),
        "double_value": (13, "|double"),
        "boolean_value": (14, "|bool"),
        "string_value": (15, "|bytes"),
        "template_value": (18, "|Template"),
    },
    # The same bytes as columns: protobuf merges a field that comes again, and joins its lists.
    "Table": {"columns": (2, "Columns")},
    "Columns": {
        "names": (1, "*bytes"),
        "aliases": (2, "*uint64"),
        "timestamps": (3, "*uint64"),
        "are_historical": (5, "*bool"),
        "are_null": (7, "*bool"),
        "properties": (9, "*bytes"),
        "int_value": (10, "*uint32"),
        "long_value": (11, "*uint64"),
        "float_value": (12, "*float"),
        "double_value": (13, "*double"),
        "boolean_value": (14, "*bool"),
        "string_value": (15, "*bytes"),
    },
    "Template": {"metrics": (2, "*Metric"), "is_definition": (5, "bool")},
    "PropertySet": {"keys": (1, "*bytes"), "values": (2, "*PropertyValue")},
    "PropertyValue": {
        "int_value": (3, "|uint32"),
        "long_value": (4, "|uint64"),
        "string_value": (8, "|bytes"),
    },
}


def _classes(*names: str) -> list[Any]:
    file = descriptor_pb2.FileDescriptorProto(name="sparkplug.proto", syntax="proto2")
    for message_name, fields in _MESSAGES.items():
        message = file.message_type.add(name=message_name)
        for name, (number, written) in fields.items():
            kind = written.lstrip("*|")
            label = _Field.LABEL_REPEATED if written[0] == "*" else _Field.LABEL_OPTIONAL
            field = message.field.add(name=name, number=number, label=label)
            if kind in _MESSAGES:
                field.type, field.type_name = _Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = getattr(_Field, f"TYPE_{kind.upper()}")
            if written[0] == "|":
                if not message.oneof_decl:
                    message.oneof_decl.add(name="value")
                field.oneof_index = 0
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return [message_factory.GetMessageClass(pool.FindMessageTypeByName(name)) for name in names]


Payload, Metric, Table = _classes("Payload", "Metric", "Table")
