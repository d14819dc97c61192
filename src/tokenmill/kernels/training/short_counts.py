"""The counts of words short enough to be their own keys, by linear probing.

A word that has become commoner than the one in its home slot changes places with it. So nearly all words of a
text are at home, where a loop with no branch counts them.
"""

import cython
from cython import address, cast, declare, pointer, size_t, sizeof
from cython.cimports.libc.stdint import uint8_t, uint32_t, uint64_t
from cython.cimports.tokenmill.kernels.base.memory import Buffer
from cython.cimports.tokenmill.kernels.base.native import prefetch
from cython.cimports.tokenmill.kernels.base.signals import heed_signals
from cython.cimports.tokenmill.kernels.base.words import KEY_MASKS, Key, hash_key, key_of, random_seed
from cython.cimports.tokenmill.kernels.training.counted import CountedWords, Word

FIRST_BITS = declare(cython.int, 10)
# Below this size a table grows sooner, and fourfold: time matters more than its memory.
LARGE_BITS = declare(cython.int, 18)


@cython.final
@cython.cclass
class ShortCounts:
    """A key holds its word's size, so only an empty slot has `key.high == 0`."""

    def __init__(self) -> None:
        self.seed, self.memory = random_seed(), Buffer()
        self.resize(FIRST_BITS)

    def count_at_home(
        self,
        text: pointer[cython.const[uint8_t]],
        starts: pointer[cython.const[uint32_t]],
        ends: pointer[cython.const[uint32_t]],
        count: size_t,
        missed: pointer[uint32_t],
    ) -> size_t:
        """Count those of up to `BATCH` words that are at home. Lists the others, and returns their number."""
        keys = declare(Key[BATCH])
        homes = declare(pointer[Slot][BATCH])
        slots, seed, shift, masks = self.slots, self.seed, 64 - self.bits, address(KEY_MASKS[0])
        for index in range(count):
            key = key_of(text + starts[index], ends[index] - starts[index], masks)
            keys[index] = key
            homes[index] = slots + (hash_key(key, seed) >> shift)
            prefetch(homes[index])
            prefetch(address(homes[index].count))
        misses: size_t = 0
        for index in range(count):
            slot = homes[index]
            hit: uint64_t = ((slot.key.low ^ keys[index].low) | (slot.key.high ^ keys[index].high)) == 0
            slot.count += hit
            missed[misses] = index
            misses += 1 - hit
        return misses

    def home_of(self, key: Key) -> pointer[Slot]:
        return self.slots + (hash_key(key, self.seed) >> (64 - self.bits))

    def add(self, key: Key, amount: uint64_t) -> uint64_t:
        """Returns the new count."""
        size: size_t = cast(size_t, 1) << self.bits
        slot = home = self.home_of(key)
        while slot.key.high and (slot.key.low ^ key.low) | (slot.key.high ^ key.high):
            slot = slot + 1 if slot + 1 < self.slots + size else self.slots
        self.used += not slot.key.high
        found = Slot(key, slot.count + amount)
        if found.count > home.count:
            slot[0] = home[0]
            slot = home
        slot[0] = found
        if 8 * self.used > (5 if self.bits < LARGE_BITS else 6) * size:
            with cython.gil:
                self.resize(self.bits + (2 if self.bits < LARGE_BITS else 1))
        return found.count

    def resize(self, bits: cython.int) -> cython.int:
        old, self.memory = self.memory, Buffer.of_size(sizeof(Slot) << bits)
        self.slots = cast(pointer[Slot], self.memory.data)
        self.bits, self.used = bits, 0
        slots = cast(pointer[Slot], old.data)
        with cython.nogil:
            for index in range(old.size // sizeof(Slot)):
                heed_signals(index)
                if slots[index].key.high:
                    self.add(slots[index].key, slots[index].count)
        return 0

    def list_onto(self, words: CountedWords) -> cython.int:
        for index in range(self.memory.size // sizeof(Slot)):
            heed_signals(index)
            slot = self.slots + index
            if slot.key.high:
                words.append(Word(cast(pointer[uint8_t], slot), slot.key.high >> 56, slot.count))
        return 0
