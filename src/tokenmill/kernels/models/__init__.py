"""Words to ids: BPE, WordPiece, WordLevel and Unigram."""
