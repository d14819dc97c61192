from libc.stdint cimport uint32_t

from tokenmill.kernels.engine.texts cimport Document
from tokenmill.kernels.engine.output cimport Output

cdef enum:
    KEEPS_TEXT = 0x20000000  # Added to the id of a numbered token whose text is not its name.

cdef struct Located:
    uint32_t token
    uint32_t start  # In the units of the caller's text.
    uint32_t end
    uint32_t word

cdef object number_words(Output output, const Document* documents, object word_counts)
