"""Changes to an existing BPE tokenizer's spec that keep its other parts in step."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from tokenmill.errors import UnsupportedError
from tokenmill.formats.portable import portable
from tokenmill.spec import Spec, processors
from tokenmill.spec.models import BPE


def bpe_spec(spec: Spec) -> tuple[Spec, BPE]:
    """A BPE tokenizer as `tokenizer.json` holds it, and its model."""
    spec = portable(spec)
    if not isinstance(spec.model, BPE):
        raise UnsupportedError(f"this needs a BPE tokenizer, and the model is {type(spec.model).__name__}")
    return spec, spec.model


def named_ids(spec: Spec, model: BPE) -> set[int]:
    """The ids that the post-processor, the padding and the unknown token refer to."""
    ids = {model.vocab[model.unk_token]} if model.unk_token in model.vocab else set()
    _with_ids(spec, lambda id: ids.add(id) or id)  # type: ignore[func-returns-value]
    known = {*model.vocab.values(), *(token.id for token in spec.added_tokens)}
    if strangers := ids - known:
        raise UnsupportedError(
            f"the tokenizer's template or padding uses id {min(strangers)}, which has no token"
        )
    return ids


def renumbered(spec: Spec, ids: Mapping[int, int]) -> Spec:
    """New ids for the added tokens, the post-processor and the padding. The model stays as it is."""
    added = tuple(replace(token, id=ids[token.id]) for token in spec.added_tokens)
    return replace(_with_ids(spec, ids.__getitem__), added_tokens=added)


def _with_ids(spec: Spec, new_id: Callable[[int], int]) -> Spec:
    padding = spec.padding
    if padding and "pad_id" in padding:
        padding = {**padding, "pad_id": new_id(padding["pad_id"])}
    processor = spec.post_processor and _processor_with_ids(spec.post_processor, new_id)
    return replace(spec, padding=padding, post_processor=processor)


def _processor_with_ids(step: processors.Processor, new_id: Callable[[int], int]) -> processors.Processor:
    match step:
        case processors.Sequence():
            return replace(step, steps=tuple(_processor_with_ids(child, new_id) for child in step.steps))
        case processors.BertProcessing() | processors.RobertaProcessing():
            return replace(
                step, sep=(step.sep[0], new_id(step.sep[1])), cls=(step.cls[0], new_id(step.cls[1]))
            )
        case processors.TemplateProcessing():
            tokens = {
                name: replace(entry, ids=tuple(map(new_id, entry.ids)))
                for name, entry in step.special_tokens.items()
            }
            return replace(step, special_tokens=tokens)
    return step
