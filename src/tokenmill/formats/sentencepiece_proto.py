"""The fields of a SentencePiece `.model` file that bear on encoding and decoding, as a protobuf message."""

import functools
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Field = descriptor_pb2.FieldDescriptorProto

# Each message's fields: name, number and the rest of the description.
SCHEMA: dict[str, list[tuple[str, int, dict[str, Any]]]] = {
    "Piece": [
        ("text", 1, {"type": Field.TYPE_BYTES}),
        ("score", 2, {"type": Field.TYPE_FLOAT}),
        ("kind", 3, {"type": Field.TYPE_INT32, "default_value": "1"}),
    ],
    "Trainer": [
        ("model_type", 3, {"type": Field.TYPE_INT32, "default_value": "1"}),
        ("treat_whitespace_as_suffix", 24, {"type": Field.TYPE_BOOL}),
        ("byte_fallback", 35, {"type": Field.TYPE_BOOL}),
    ],
    "Normalizer": [
        ("charsmap", 2, {"type": Field.TYPE_BYTES}),
        ("add_dummy_prefix", 3, {"type": Field.TYPE_BOOL, "default_value": "true"}),
        ("remove_extra_whitespaces", 4, {"type": Field.TYPE_BOOL, "default_value": "true"}),
        ("escape_whitespaces", 5, {"type": Field.TYPE_BOOL, "default_value": "true"}),
    ],
    "Model": [
        ("pieces", 1, {"type_name": "Piece", "label": Field.LABEL_REPEATED}),
        ("trainer", 2, {"type_name": "Trainer"}),
        ("normalizer", 3, {"type_name": "Normalizer"}),
        ("denormalizer", 5, {"type_name": "Normalizer"}),
    ],
}


@functools.cache
def model_class() -> Any:
    """It lives in a pool of its own, so that it cannot clash with sentencepiece's."""
    file = descriptor_pb2.FileDescriptorProto(name="model.proto")
    for message, fields in SCHEMA.items():
        described = [Field(name=name, number=number, **rest) for name, number, rest in fields]
        file.message_type.add(name=message, field=described)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Model"))
