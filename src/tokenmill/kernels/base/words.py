"""A hash table from words to short lists of numbers, made to be asked about many words at once.

A slot holds a word's 32-bit hash and the place of its record: size, count, the values, the word's bytes.
At most half of the slots are full. The hash has a random seed, so no text can be made to collide.
"""

import os

import cython
from cython import NULL, address, cast, declare, pointer, size_t
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of
from cython.cimports.tokenmill.kernels.base.native import load64, prefetch

from tokenmill.tables import Section

SMALLEST_BITS = declare(uint32_t, 10)
HEADER = declare(size_t, 2)  # The size and the count.

_size = declare(object)
for _size in range(LONGEST_KEY + 2):
    KEY_MASKS.high[_size], KEY_MASKS.low[_size] = divmod(256 ** (_size % (LONGEST_KEY + 1)) - 1, 2**64)
    KEY_MASKS.size[_size] = _size << 56


def random_seed() -> Key:
    noise = os.urandom(16)
    return Key(int.from_bytes(noise[:8]), int.from_bytes(noise[8:]))


def hash_word(word: pointer[cython.const[uint8_t]], size: size_t, seed: Key) -> uint64_t:
    """Reads up to 16 bytes past the word."""
    while size > LONGEST_KEY:
        seed.low = hash_key(Key(load64(word), load64(word + 8)), seed)
        word, size = word + 16, size - 16
    return hash_key(key_of(word, size, KEY_MASKS), seed)


@cython.final
@cython.cclass
class WordTable:
    """Starts empty and grows, or reads the tables that `store_words` made."""

    def __init__(self, tables: "Section | None" = None) -> None:
        self.tables = tables
        if tables is None:
            self.seed = random_seed()
            self.own_slots, self.own_records = Buffer(), Buffer()
            self.clear(SMALLEST_BITS)
        else:
            self.seed, self.bits = Key(tables["seed_low"], tables["seed_high"]), tables["bits"]
            self.slots = cast(pointer[uint64_t], address_of(tables["slots"]))
            self.records = cast(pointer[uint32_t], address_of(tables["records"]))

    def find(self, lookups: pointer[Lookup], count: size_t) -> cython.void:
        """Fill in `hash`, `values` and `count`. Each pass fetches the memory that the next one reads."""
        slots, records, shift = self.slots, self.records, 32 - self.bits
        mask: size_t = (cast(size_t, 1) << self.bits) - 1
        for index in range(count):
            lookup = lookups + index
            lookup.hash = hash_word(lookup.word, lookup.size, self.seed) >> 32
            prefetch(slots + (lookup.hash >> shift))
        for index in range(count):
            lookup = lookups + index
            at: size_t = lookup.hash >> shift
            at = (at + (slots[at] >> 32 != lookup.hash)) & mask
            likely_match: uint32_t = slots[at] >> 32 == lookup.hash
            prefetch(records + (cast(uint32_t, slots[at]) & -likely_match))
        for index in range(count):
            lookup = lookups + index
            lookup.values, lookup.count = NULL, 0
            at = lookup.hash >> shift
            while slots[at]:
                if slots[at] >> 32 == lookup.hash:
                    record = records + cast(uint32_t, slots[at])
                    if record[0] == lookup.size and not memcmp(
                        record + HEADER + record[1], lookup.word, lookup.size
                    ):
                        lookup.values, lookup.count = record + HEADER, record[1]
                        break
                at = (at + 1) & mask

    def add(self, entry: pointer[cython.const[Lookup]]) -> cython.int:
        """Add a word that `find` has hashed. Values found earlier may move."""
        if 2 * self.count >> self.bits:
            self.grow()
        place = self.own_records.size // 4
        size = 4 * (HEADER + entry.count + (entry.size + 3) // 4)
        record = cast(pointer[uint32_t], self.own_records.extend(size))
        self.records = record - place
        record[size // 4 - 1] = 0  # Records are stored, so their padding must hold no stray bytes.
        record[0], record[1] = entry.size, entry.count
        memcpy(record + HEADER, entry.values, 4 * entry.count)
        memcpy(record + HEADER + entry.count, entry.word, entry.size)
        _place(self.own_slots.data, self.bits, cast(uint64_t, entry.hash) << 32 | place)
        self.count += 1
        return 0

    def clear(self, bits: uint32_t) -> cython.int:
        size: size_t = cast(size_t, 8) << bits
        self.slots = cast(pointer[uint64_t], memset(self.own_slots.reserve(size), 0, size))
        self.own_slots.size, self.bits, self.count = size, bits, 0
        # No record has place 0, so a slot of 0 is empty.
        self.records = cast(pointer[uint32_t], self.own_records.reserve(4))
        memset(self.own_records.data, 0, 4)
        self.own_records.size = 4
        return 0

    def grow(self) -> cython.int:
        with cython.gil:
            larger: Buffer = Buffer.of_size(2 * self.own_slots.size)
            slots = larger.data
            with cython.nogil:
                for index in range(self.own_slots.size // 8):
                    if self.slots[index]:
                        _place(slots, self.bits + 1, self.slots[index])
            self.own_slots, self.slots, self.bits = (larger, cast(pointer[uint64_t], slots), self.bits + 1)
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _place(table: cython.p_void, bits: uint32_t, slot: uint64_t) -> cython.void:
    slots = cast(pointer[uint64_t], table)
    at: size_t = slot >> (64 - bits)
    while slots[at]:
        at = (at + 1) & ((cast(size_t, 1) << bits) - 1)
    slots[at] = slot


def store_words(words: list[bytes], values: list[int]) -> Section:
    """The tables of a `WordTable` that gives one value for each word."""
    table = WordTable()
    table.clear(max(SMALLEST_BITS, (2 * len(words)).bit_length()))
    padded = Buffer()
    value: uint32_t
    for word, value in zip(words, values, strict=True):
        size: uint32_t = len(word)
        memcpy(padded.reserve(size), cast(cython.p_char, word), size)
        entry = Lookup(
            padded.data, address(value), size, 1, hash_word(padded.data, size, table.seed) >> 32, 0
        )
        table.add(address(entry))
    return {
        "seed_low": table.seed.low,
        "seed_high": table.seed.high,
        "bits": table.bits,
        "slots": table.own_slots,
        "records": table.own_records,
    }
