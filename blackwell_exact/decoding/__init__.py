"""What a linear probe can read: the decoding view of CKA, CCA, GULP, ENSD and Procrustes.

After Harvey, Lipshutz and Williams, "What Representational Similarity Measures Imply about
Decodable Information" (2024).
"""

from functools import partial

from blackwell_exact import _lazily

__getattr__, __dir__ = partial(_lazily, globals()), partial(_lazily, globals(), "__all__")
