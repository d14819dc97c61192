from libc.stdint cimport int8_t, uint8_t, uint16_t, uint32_t, uint64_t

from tokenmill.kernels.stages.stage cimport Passage, Rewriter, Span
from tokenmill.kernels.base.utf8 cimport REPLACEMENT, Character, read_character

cpdef enum:  # Flags of a rule.
    MAPPED = 1  # Alone, the character becomes the rule's text.
    CONTEXTUAL = 2  # It may belong to a cluster.
    LOOSE_START = 4  # No seam may lie before it.
    LOOSE_END = 8  # No seam may lie after it.

cpdef enum:
    PAGE_BITS = 7
    LONGEST_REPLACEMENT = 255
    STRAY = 0xD800  # Stands for a byte that starts no valid character.

cdef enum:
    STRETCH = 1024  # Bytes that are marked at once.

cdef struct Rule:
    uint32_t offset
    uint8_t size
    uint8_t flags
    uint16_t traits  # For subclasses.

cdef struct Table:
    const uint16_t* pages
    const Rule* rules
    const uint8_t* texts

cdef struct Range:  # Of bytes, in each lane. Shifted to the top of the signed bytes, it takes one comparison.
    uint8_t shift[16]
    int8_t below[16]

cdef struct Cluster:
    size_t start
    size_t end

cdef class Mapper(Rewriter):
    cdef Table table
    cdef const Range* ranges
    cdef size_t range_count
    cdef size_t ascii_range_count
    cdef uint8_t always_copies
    cdef size_t first_change
    cdef size_t done
    cdef uint32_t marked[STRETCH]
    cdef Cluster cluster_at(self, const uint8_t* text, const Span* span, size_t position) noexcept nogil
    cdef int settle(self, const Passage* passage, Cluster cluster) except -1 nogil
    cdef size_t apply(self, const Passage* passage, const Span* span, size_t index, size_t count) except 0 nogil
    cdef int move_to(self, const Passage* passage, size_t position) except -1 nogil
    cdef int track(self, const Passage* passage, size_t start, size_t source, size_t size) except -1 nogil

cdef Table read_table(dict tables) except *

cdef inline const Rule* rule_of(const Table* table, uint32_t code) noexcept nogil:
    return table.rules + (<size_t>table.pages[code >> PAGE_BITS] << PAGE_BITS | code & (1 << PAGE_BITS) - 1)

cdef inline Character character_at(const uint8_t* text, size_t position, size_t end) noexcept nogil:
    cdef Character character = read_character(text + position, end - position)
    if character.size == 1 and character.code == REPLACEMENT:
        character.code = STRAY
    return character

cdef inline Character character_before(const uint8_t* text, size_t start, size_t position) noexcept nogil:
    cdef size_t lead = position - 1
    while lead > start and position - lead < 4 and text[lead] & 0xC0 == 0x80:
        lead -= 1
    cdef Character character = character_at(text, lead, position)
    return character if lead + character.size == position else Character(STRAY, 1)

cdef inline size_t count_up_to(const uint64_t* keys, size_t count, uint64_t key) noexcept nogil:
    # How many of the sorted keys are at most `key`.
    cdef size_t low = 0, half
    while count > 1:
        half = count >> 1
        low += half if keys[low + half - 1] <= key else 0
        count -= half
    return low + (count > 0 and keys[low] <= key)
