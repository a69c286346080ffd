import json

from blackwell_exact.claims.audit import audit_text

LET = {"P": "[[1, 0], [1/2, 1/2]]", "Q": "[[1/2, 1/2], [0, 1]]"}


def judge(check, folder=".", **keys):
    """The outcome of one claim, which may use P and Q."""
    text = json.dumps({"let": LET, "claims": [{"id": "it", "check": check, **keys}]})
    (outcome,) = audit_text(text, folder)
    return outcome


def explained(outcome):
    return "\n".join(outcome.explanation)
