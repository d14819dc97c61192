from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.base.native cimport load64, uint128_t

cdef enum:
    LONGEST_KEY = 15

cdef struct Key:  # A word of up to LONGEST_KEY bytes, then zeros, with its size in the last byte.
    uint64_t low
    uint64_t high

cdef struct Lookup:
    const uint8_t* word
    const uint32_t* values  # NULL if the table does not have the word.
    uint32_t size
    uint32_t count
    uint32_t hash
    uint32_t place  # For the caller's use.

cdef struct KeyMasks:  # By the size of the word.
    uint64_t low[LONGEST_KEY + 2]
    uint64_t high[LONGEST_KEY + 2]
    uint64_t size[LONGEST_KEY + 2]

cdef KeyMasks KEY_MASKS[1]

cdef inline Key key_of(const uint8_t* word, size_t size, const KeyMasks* masks) noexcept nogil:
    # Reads 16 bytes. The key of a longer word equals that of no short one.
    size = min(size, LONGEST_KEY + 1)
    return Key(load64(word) & masks.low[size], load64(word + 8) & masks.high[size] | masks.size[size])

cdef inline uint64_t hash_key(Key key, Key seed) noexcept nogil:
    cdef uint128_t product = <uint128_t>(key.low ^ seed.low) * (key.high ^ seed.high)
    return <uint64_t>product ^ <uint64_t>(product >> 64)

cdef Key random_seed() except *
cdef uint64_t hash_word(const uint8_t* word, size_t size, Key seed) noexcept nogil

cdef class WordTable:
    cdef Key seed
    cdef object tables
    cdef Buffer own_slots
    cdef Buffer own_records
    cdef const uint64_t* slots
    cdef const uint32_t* records
    cdef uint32_t bits
    cdef size_t count
    cdef void find(self, Lookup* lookups, size_t count) noexcept nogil
    cdef int add(self, const Lookup* entry) except -1 nogil
    cdef int clear(self, uint32_t bits) except -1 nogil
    cdef int grow(self) except -1 nogil
