# An array of symbols, 16 bits wide if they fit and else 32. Merging waits for memory, so less is faster.

from libc.stdint cimport uint8_t, uint16_t, uint32_t

cdef struct Cells:
    uint8_t* data
    size_t width

cdef inline uint8_t* cell_address(Cells cells, size_t position) noexcept nogil:
    return cells.data + position * cells.width

cdef inline uint32_t read_cell(Cells cells, size_t position) noexcept nogil:
    if cells.width == 2:
        return (<uint16_t*>cells.data)[position]
    return (<uint32_t*>cells.data)[position]

cdef inline void write_cell(Cells cells, size_t position, uint32_t symbol) noexcept nogil:
    if cells.width == 2:
        (<uint16_t*>cells.data)[position] = symbol
    else:
        (<uint32_t*>cells.data)[position] = symbol
