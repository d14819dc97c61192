cpdef enum:  # Traits of a character, for the rules of Unicode's extended grapheme clusters.
    JAMO_KINDS = 3  # The lowest bits tell which kinds of jamo it can follow, and the next which it can precede.
    BREAKING = 1 << 6
    EXTENDING = 1 << 7
    PREPENDING = 1 << 8
    PICTOGRAPH = 1 << 9
    INSIDE_EMOJI = 1 << 10
    CONSONANT = 1 << 11
    LINKER = 1 << 12
    INSIDE_CONJUNCT = 1 << 13

cpdef enum:
    LONGEST_KEY = 5
