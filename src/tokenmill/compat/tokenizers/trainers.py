"""The options of training. Only BPE is trained."""

from collections.abc import Iterable
from dataclasses import dataclass

from tokenmill.compat.tokenizers.added import AddedToken, as_added
from tokenmill.errors import UnsupportedError
from tokenmill.spec import Spec, models


class Trainer:
    pass


@dataclass(kw_only=True)
class BpeTrainer(Trainer):
    """No progress is shown, whatever `show_progress` and `progress_format` say."""

    vocab_size: int = 30000
    min_frequency: int = 0
    show_progress: bool = True
    progress_format: str = "indicatif"
    special_tokens: Iterable[str | AddedToken] = ()
    limit_alphabet: int | None = None
    initial_alphabet: Iterable[str] = ()
    continuing_subword_prefix: str | None = None
    end_of_word_suffix: str | None = None
    max_token_length: int | None = None

    def __post_init__(self) -> None:
        self.special_tokens = as_added(self.special_tokens, special=True)
        self.initial_alphabet = list(self.initial_alphabet)

    def _train(self, spec: Spec, texts: Iterable[str | bytes]) -> models.BPE:
        from tokenmill.training.api import train_model
        from tokenmill.training.learner import Rules
        from tokenmill.training.trainer import check_least, check_size

        check_size(self.vocab_size)
        check_least(
            0,
            min_frequency=self.min_frequency,
            limit_alphabet=self.limit_alphabet,
            max_token_length=self.max_token_length,
        )
        rules = Rules(
            min_frequency=self.min_frequency,
            special_tokens=tuple(map(str, self.special_tokens)),
            initial_alphabet="".join(dict.fromkeys(entry[:1] for entry in self.initial_alphabet)),
            limit_alphabet=self.limit_alphabet,
            continuing_subword_prefix=self.continuing_subword_prefix,
            end_of_word_suffix=self.end_of_word_suffix,
            max_token_length=self.max_token_length,
        )
        return train_model(spec, texts, self.vocab_size, rules)


class _Refused(Trainer):
    def __init__(self, **options: object) -> None:
        raise UnsupportedError(f"{type(self).__name__} is not supported; only BpeTrainer is")


class WordPieceTrainer(_Refused):
    pass


class WordLevelTrainer(_Refused):
    pass


class UnigramTrainer(_Refused):
    pass
