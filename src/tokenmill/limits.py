"""The limits that docs/limits.md states. Input past one is refused with a `LimitError`."""

# Kernels pack an id, or the rank of a merge, into 21 bits.
LARGEST_ID = (1 << 21) - 2
MOST_MERGES = (1 << 21) - 2
MOST_STEPS = 64
# Offsets and the numbers of words have 31 bits.
LOCATED_TEXT_LENGTH = (1 << 31) - 1
TOKENIZER_FILE_BYTES = 512 << 20
TRIE_NODES = 1 << 25
# A Unigram lattice packs a token and its length into 32 bits, and a trie node gives 18 to a character.
SUBWORD_CHARACTERS = (1 << 11) - 1
UNIGRAM_ALPHABET = 250_000
AFFIX_BYTES = 64
LARGEST_SCORE = 1e30
NESTED_PIECES = 64
CHARSMAP_BYTES = 4 << 20
CHARSMAP_RULE_BYTES = 128
CHARSMAP_SHORT_PREFIXES = 200_000
DECODER_GROWTH = 1 << 26
VOCABULARY_BYTES = 256 << 20

PATTERN_LENGTH = 500_000
PATTERN_DEPTH = 48
PATTERN_INSTRUCTIONS = 20_000
PATTERN_CLASSES = 1_000
PATTERN_STEPS = 2_500_000

COMPANION_FILE_BYTES = 16 << 20
CHAT_TEMPLATE_CHARACTERS = 50_000
CHAT_TEMPLATE_NODES = 8_000
CHAT_CHARACTERS = 1 << 24
CHAT_MEMORY = 256 << 20
CHAT_SECONDS = 1
CHAT_DEPTH = 100
CHAT_RANGE = 100_000
CHAT_INTEGER_BITS = 1024

RECORD_BYTES = 512 << 20
# Megatron and Parquet store the length of a document in a signed 32-bit number.
DOCUMENT_TOKENS = (1 << 31) - 1

# Training numbers the symbols of the distinct words, and twice as many list entries, in 32 bits.
TRAINING_CELLS = 2_000_000_000
TRAINING_TOKENS = 1 << 62
COUNTED_BYTES = 15 << 30
