"""The memory of the word cache. Each word may live in one pair of slots, which is one cache line.

A short word with few values lies in its slot. Any other spills: its slot holds the place of a record with its
values and bytes, and a long word's key is its hash. A lookup reads one line however the words collide, and
the hash has a random seed, so nobody can choose words that do.
"""

import cython
from cython import NULL, address, bint, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.libc.string import memcmp, memcpy, memset
from cython.cimports.tokenmill.kernels.base.memory import Buffer, address_of, size_of
from cython.cimports.tokenmill.kernels.base.native import load64, prefetch, store64
from cython.cimports.tokenmill.kernels.base.words import (
    KEY_MASKS,
    LONGEST_KEY,
    Key,
    hash_word,
    key_of,
    random_seed,
)
from cython.cimports.tokenmill.kernels.engine.sink import Words

FIRST_BITS = 15
AHEAD = declare(cython.const[size_t], 16)  # Preloads whose slots are being fetched.
RARITY_PER_TOKEN = declare(cython.const[uint64_t], 0x4000)
SPILLED = declare(cython.const[uint64_t], 0x8000000000000000)
# Long runs recur when they are indents or rules, and less in other scripts. Phrases that end in kana or Han,
# whose characters start with the bytes E3 to E9, hardly ever do.
LONGEST_ASCII = declare(cython.const[uint32_t], 256)
LONGEST_OTHER = declare(cython.const[uint32_t], 48)


@cython.final
@cython.cclass
class Slots:
    """Touches at most `budget` bytes. Room for all slots is set aside at once."""

    def __init__(self, budget: int) -> None:
        seed = random_seed()
        self.seed = Key(seed.low | 1, seed.high | 1)
        self.most_bits = max(budget * 4 // 7 // 64, 2).bit_length() - 1
        self.bits = min(self.most_bits, FIRST_BITS)
        size = 64 << int(self.most_bits)
        self.memory, self.spill = Buffer(), Buffer()
        self.slots = cast(pointer[Slot], self.memory.reserve_zeros(size))
        self.spill.reserve(0)
        self.spill_room = max(budget - size, 0)

    def preload(self, keys: object, ids: object, locating: bint) -> None:
        """Start with words that are one token each, or as many of the first as there are pairs of slots."""
        count: size_t = min(size_of(ids) // 4, 1 << int(self.most_bits))
        while cast(size_t, 1) << self.bits < count:
            self.bits += 1
        words, tokens = cast(pointer[Key], address_of(keys)), cast(pointer[uint32_t], address_of(ids))
        with cython.nogil:
            while count:
                count -= 1
                prefetch(self.pair_for(self.hash_of(words[count - min(count, AHEAD)])))
                key = words[count]
                values: uint32_t[INLINE_VALUES] = [tokens[count], 0, 0, 0]
                if locating:
                    values = [1, tokens[count], 0, key.high >> 56]
                _replace_rarer(self.pair_for(self.hash_of(key)), _inline(key, values, 4 if locating else 1))

    def look_up(self, words: pointer[cython.const[Words]], hits: Buffer, misses: Buffer) -> cython.int:
        """Append the values of words that lie in their slots to `hits`, and other words to `misses`."""
        hits.reserve(hits.size + 4 * INLINE_VALUES * words.count)
        first: size_t = 0
        while first < words.count:
            starts, ends = words.starts + first, words.ends + first
            count: size_t = min(words.count - first, PROBES)
            self.aim(words.text, starts, ends, count)
            miss_count = self.probe(count, hits)
            first += count
            if miss_count:
                miss = cast(pointer[Miss], misses.extend(miss_count * sizeof(Miss)))
                for index in range(miss_count):
                    probe = self.missed[index]
                    word = probe - address(self.probes[0])
                    miss[index].key = Key(probe.low, probe.high | SPILLED)
                    miss[index].word, miss[index].size = words.text + starts[word], ends[word] - starts[word]
                    miss[index].place = probe.place - cast(pointer[uint32_t], hits.data)
        return 0

    def aim(
        self,
        text: pointer[cython.const[uint8_t]],
        starts: pointer[cython.const[uint32_t]],
        ends: pointer[cython.const[uint32_t]],
        count: size_t,
    ) -> cython.void:
        """Work out each word's key and pair of slots, and start fetching the pair."""
        slots, seed, masks = self.slots, self.seed, address(KEY_MASKS[0])
        shift: uint32_t = 64 - self.bits
        for index in range(count):
            key = key_of(text + starts[index], ends[index] - starts[index], masks)
            pair = slots + 2 * (_mix(key, seed) >> shift)
            prefetch(pair)
            self.probes[index].low, self.probes[index].pair, self.probes[index].high = key.low, pair, key.high

    def probe(self, count: size_t, hits: Buffer) -> size_t:
        """With no branch: every word is written as both a hit and a miss, and one of the two is kept."""
        out = cast(pointer[uint32_t], hits.data + hits.size)
        values = declare(uint32_t[INLINE_VALUES])
        miss_count: size_t = 0
        for index in range(count):
            probe = self.probes + index
            slot: pointer[cython.const[Slot]] = probe.pair + (probe.pair[1].key.low == probe.low)
            miss: uint64_t = ((slot.key.low ^ probe.low) | (slot.key.high ^ probe.high)) != 0
            found: uint64_t = cast(pointer[uint8_t], slot.values)[4 * INLINE_VALUES - 1] & (miss - 1)
            for at in range(INLINE_VALUES):
                values[at] = slot.values[at] & 0xFFFFFF
            memcpy(out, values, sizeof(values))
            probe.place, self.missed[miss_count] = out, probe
            miss_count += miss
            out += found
        hits.size = cast(pointer[uint8_t], out) - hits.data
        return miss_count

    def find_spilled(self, misses: pointer[Miss], count: size_t) -> cython.void:
        """Complete each miss, with NULL values if it is unknown. Each pass fetches what the next reads."""
        for index in range(count):
            miss = misses + index
            if miss.size > LONGEST_KEY and _is_kept(miss):
                miss.key = Key(
                    hash_word(miss.word, miss.size, self.seed), miss.key.high >> 56 << 56 | miss.size
                )
            miss.hash = self.hash_of(miss.key)
            prefetch(self.pair_for(miss.hash))
        for index in range(count):
            miss = misses + index
            slot: pointer[Slot] = self.pair_for(miss.hash)
            slot += slot[1].key.low == miss.key.low
            found: uint64_t = ((slot.key.low ^ miss.key.low) | (slot.key.high ^ miss.key.high)) == 0
            record = self.spill.data + (slot.values[0] & -found)
            prefetch(record)
            prefetch(record + 48)
            miss.count = slot.values[1]
            miss.values = cast(pointer[uint32_t], cast(uint64_t, record) & -found)
        for index in range(count):
            miss = misses + index
            if (miss.size > LONGEST_KEY) & (miss.values != NULL) and memcmp(
                miss.values + miss.count, miss.word, miss.size
            ):
                miss.values = NULL

    def add(
        self, misses: pointer[cython.const[Miss]], chosen: pointer[cython.const[uint32_t]], count: size_t
    ) -> cython.int:
        """Remember some misses. Values found earlier may be lost."""
        for index in range(count):
            miss = misses + chosen[index]
            if not _is_kept(miss):
                continue
            entry = declare(Slot)
            if (miss.size <= LONGEST_KEY) & (miss.count <= INLINE_VALUES):
                entry = _inline(Key(miss.key.low, miss.key.high ^ SPILLED), miss.values, miss.count)
            else:
                size: size_t = 4 * miss.count + ((miss.size + 3) & ~3 if miss.size > LONGEST_KEY else 0)
                if size > self.spill_room:
                    continue
                if self.spill.size + size > self.spill_room:
                    memset(self.slots, 0, cast(size_t, 64) << self.bits)
                    self.spill.size = 0
                entry.key = miss.key
                store64(entry.values, cast(uint64_t, miss.count) << 32 | self.spill.size)
                store64(entry.values + 2, cast(uint64_t, 1) << 56)
                record = cast(pointer[uint32_t], self.spill.extend(size))
                memcpy(record, miss.values, 4 * miss.count)
                memcpy(record + miss.count, miss.word, size - 4 * miss.count)
            _replace_rarer(self.pair_for(miss.hash), entry)
            self.added += 1
        if self.added >> (self.bits - 1) >= 3 and self.bits < self.most_bits:
            self.grow()
        return 0

    def pair_for(self, hash: uint32_t) -> pointer[Slot]:
        return self.slots + 2 * (hash >> (32 - self.bits))

    def hash_of(self, key: Key) -> uint32_t:
        return _mix(Key(key.low, key.high & ~SPILLED), self.seed) >> 32

    def grow(self) -> cython.void:
        """Double in place. An entry only moves up, to slots that are new or already emptied."""
        moved = declare(Slot[2])
        pair: size_t = cast(size_t, 1) << self.bits
        self.bits += 1
        while pair:
            pair -= 1
            memcpy(moved, self.slots + 2 * pair, 64)
            memset(self.slots + 2 * pair, 0, 64)
            for way in range(2):
                if moved[way].key.high:
                    self.pair_for(self.hash_of(moved[way].key))[way] = moved[way]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _mix(key: Key, seed: Key) -> uint64_t:
    """Only the highest bits are a hash."""
    return key.low * seed.low + key.high * seed.high


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _is_kept(miss: pointer[cython.const[Miss]]) -> bint:
    if miss.size <= LONGEST_KEY or miss.word[miss.size - 1] < 0x80:
        return miss.size <= LONGEST_ASCII
    return miss.size <= LONGEST_OTHER and not 0xE3 <= miss.word[miss.size - 3] <= 0xE9


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _inline(key: Key, values: pointer[cython.const[uint32_t]], count: uint64_t) -> Slot:
    """Reads `INLINE_VALUES` values, whatever the count."""
    slot = declare(Slot)
    slot.key = key
    store64(slot.values, load64(values))
    store64(slot.values + 2, load64(values + 2) << 8 >> 8 | count << 56)
    return slot


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _rarity(slot: pointer[cython.const[Slot]]) -> uint64_t:
    """Highest for an empty slot. Common words have few tokens, with low ids, and lie in their slots.

    A token with a high id counts as rarer than a word of two, or preloads that the text lacks would never go.
    """
    spilled: uint32_t = slot.key.high >> 63
    count: uint64_t = slot.values[3] >> 24 | spilled << 1
    return count * RARITY_PER_TOKEN + (slot.values[0] & (spilled - 1)) - 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _replace_rarer(pair: pointer[Slot], entry: Slot) -> cython.void:
    pair[_rarity(pair + 1) > _rarity(pair)] = entry
