"""What a linear probe can read: the decoding view of CKA, CCA, GULP, ENSD and Procrustes.

After Harvey, Lipshutz and Williams, "What Representational Similarity Measures Imply about
Decodable Information" (2024).
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
