"""Our own components as those of `tokenizer.json`: with the same ids for every text, or not at all."""

from collections import defaultdict

from msgspec.structs import replace

from tokenmill.errors import UnsupportedError
from tokenmill.spec import AddedToken, Spec, normalizers, pre_tokenizers
from tokenmill.spec.base import Pattern, steps_of
from tokenmill.spec.models import BPE, Pieces, Ranks, as_bpe, splits_of


def portable(spec: Spec) -> Spec:
    if isinstance(spec.model, Ranks):
        spec = _from_ranks(spec, spec.model)
    elif isinstance(spec.model, Pieces):
        spec = _from_pieces(spec, spec.model)
    steps = steps_of(spec.pre_tokenizer)
    if any(isinstance(step, pre_tokenizers.RankSplit) for step in steps):
        spec = replace(spec, pre_tokenizer=pre_tokenizers.Sequence(tuple(map(_from_rank_split, steps))))
    steps = steps_of(spec.normalizer)
    if any(isinstance(step, normalizers.SentencePiece) for step in steps):
        plain = tuple(part for step in steps for part in _from_piece_normalizer(step))
        spec = replace(spec, normalizer=normalizers.Sequence(plain))
    return spec


def _refusal(what: str) -> UnsupportedError:
    return UnsupportedError(f"tokenizer.json cannot express {what}; keep the original file")


def _from_ranks(spec: Spec, model: Ranks) -> Spec:
    """Added tokens go into the vocabulary too, or else tokenizers would number them anew."""
    owners: dict[int, str] = {}
    for token in spec.added_tokens:
        if model.vocab.get(token.content, token.id) != token.id:
            raise _refusal(f"the special token {token.content!r} beside an ordinary token of that spelling")
        if owners.setdefault(token.id, token.content) != token.content:
            raise _refusal(f"two special tokens with one id, {owners[token.id]!r} and {token.content!r}")
    vocab = model.vocab | {token: number for number, token in owners.items()}
    return replace(spec, model=replace(as_bpe(model), vocab=vocab))


def _from_rank_split(step: pre_tokenizers.PreTokenizer) -> pre_tokenizers.PreTokenizer:
    if not isinstance(step, pre_tokenizers.RankSplit):
        return step
    from tokenmill.patterns import leaves_gaps, translate

    pattern = Pattern(regex=translate(step.regex, "tiktoken", "tokenizers"))
    if leaves_gaps(step.regex, "tiktoken"):
        return pre_tokenizers.Split(pattern, "Removed", invert=True)
    return pre_tokenizers.Split(pattern, "Isolated")


def _from_pieces(spec: Spec, model: Pieces) -> Spec:
    if model.algorithm == "unigram":
        raise _refusal("a SentencePiece Unigram model, whose single-precision totals decide ties")
    if unused := model.ids_of("unused").keys() - {"\0"}:
        raise _refusal(f"unused pieces such as {min(unused)!r}")
    normal, frozen = model.ids_of("normal"), model.ids_of("user_defined")
    strays = set("".join(normal)) - normal.keys() - frozen.keys()
    if strays := strays | {piece for piece in model.ids_of("control", "unknown") if len(piece) == 1}:
        raise _refusal(f"the character {min(strays)!r}, which text can spell but is no normal piece")
    vocab = model.ids_of("normal", "user_defined", "control", "unknown", "byte")
    bpe = BPE(
        vocab=vocab,
        merges=splits_of(_merge_order(model, normal), normal),
        unk_token=model.pieces[model.unknown_id][0],
        fuse_unk=True,
        byte_fallback=bool(model.ids_of("byte")),
    )
    user_defined = (AddedToken(number, piece, normalized=True) for piece, number in frozen.items())
    # The only split that a SentencePiece model is given is one that changes no id.
    return replace(spec, model=bpe, added_tokens=(*spec.added_tokens, *user_defined), pre_tokenizer=None)


def _merge_order(model: Pieces, normal: dict[str, int]) -> list[str]:
    """Tied pieces merge from the left, which a list of merges can say only for runs of one character.

    If no other piece doubles that character, its runs form from the left, so the leftmost pair that can merge
    is also the longest. Ranking longer runs first then does the same.
    """
    ranks = model.ranks()
    ties = defaultdict(list)
    for piece in sorted(filter(lambda piece: len(piece) > 1, normal), key=len, reverse=True):
        ties[ranks[normal[piece]]].append(piece)
    for tie in filter(lambda tie: len(tie) > 1, ties.values()):
        letter = tie[0][0]
        if "".join(tie).strip(letter) or sum(letter * 2 in piece for piece in normal) > len(tie):
            raise _refusal(f"pieces with equal scores, such as {tie[0]!r} and {tie[1]!r}")
    return [piece for rank in sorted(ties) for piece in ties[rank]]


def _from_piece_normalizer(step: normalizers.Normalizer) -> list[normalizers.Normalizer]:
    if not isinstance(step, normalizers.SentencePiece):
        return [step]
    if step.charsmap:
        raise _refusal("SentencePiece's character map, which `Precompiled` applies by other rules")
    if step.dummy_space == "end":
        raise _refusal("`treat_whitespace_as_suffix`")
    changes_tokens = step.dummy_space or step.remove_extra_whitespaces or " " in "".join(step.protected)
    if step.protected and changes_tokens:
        raise _refusal(f"user-defined pieces such as {step.protected[0]!r} with these rules for spaces")
    mark = "▁" if step.escape_whitespaces else " "
    steps: list[normalizers.Normalizer] = []
    if step.remove_extra_whitespaces:
        steps.append(normalizers.Replace(Pattern(regex=" {2,}"), " "))
        steps.append(normalizers.Replace(Pattern(regex=rf"\A |[ {mark}]+\z"), ""))
    if step.dummy_space:
        steps.append(normalizers.Prepend(mark))
    if step.escape_whitespaces:
        steps.append(normalizers.Replace(Pattern(string=" "), mark))
    return steps
