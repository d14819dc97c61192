from libc.stdint cimport uint8_t, uint32_t, uint64_t

from tokenmill.kernels.base.memory cimport Buffer
from tokenmill.kernels.engine.sink cimport Words
from tokenmill.kernels.base.words cimport Key

cdef enum:
    INLINE_VALUES = 4
    PROBES = 256

cdef struct Slot:
    Key key
    uint32_t values[INLINE_VALUES]  # The top byte of the last one is their count.

cdef struct Probe:
    uint64_t low
    const Slot* pair
    uint64_t high
    uint32_t* place  # Where its values belong among the hits.

cdef struct Miss:
    Key key  # With SPILLED set.
    const uint8_t* word
    const uint32_t* values  # NULL until they are known.
    uint32_t size
    uint32_t count
    uint32_t place  # The number of hit values before it.
    uint32_t hash

cdef class Slots:
    cdef Key seed
    cdef Buffer memory
    cdef Slot* slots
    cdef uint32_t bits
    cdef uint32_t most_bits
    cdef size_t added
    cdef Buffer spill
    cdef size_t spill_room
    cdef Probe probes[PROBES]
    cdef const Probe* missed[PROBES]
    cdef int look_up(self, const Words* words, Buffer hits, Buffer misses) except -1 nogil
    cdef void aim(self, const uint8_t* text, const uint32_t* starts, const uint32_t* ends, size_t count) noexcept nogil
    cdef size_t probe(self, size_t count, Buffer hits) noexcept nogil
    cdef void find_spilled(self, Miss* misses, size_t count) noexcept nogil
    cdef int add(self, const Miss* misses, const uint32_t* chosen, size_t count) except -1 nogil
    cdef Slot* pair_for(self, uint32_t hash) noexcept nogil
    cdef uint32_t hash_of(self, Key key) noexcept nogil
    cdef void grow(self) noexcept nogil
