"""The three ways in which a question can fail to get an answer."""


class InputError(ValueError):
    """Input that cannot be used. The message says where, why and what to do."""


class InvalidCertificate(ValueError):
    """A certificate that does not prove its statement."""


class Undecided(Exception):
    """A search ran past its budget. The answer is neither yes nor no."""
