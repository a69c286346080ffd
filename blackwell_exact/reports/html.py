"""An audit as one HTML page that needs no other file, no network and no script."""

import json
from base64 import b64encode
from collections import Counter
from typing import get_args

from jinja2 import Environment, PackageLoader, StrictUndefined

from blackwell_exact.certificates.format import Json
from blackwell_exact.claims.outcome import Audit, Verdict
from blackwell_exact.model.display import printable
from blackwell_exact.reports.details import exact_values, one_line, verdict_words


def render(audit: Audit) -> str:
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        each.__name__: each for each in (printable, one_line, verdict_words, exact_values, data_url)
    }
    tally = Counter(outcome.verdict for outcome in audit.outcomes)
    page = environment.get_template("audit.html.jinja").render(
        audit=audit,
        claims=zip(audit.outcomes, audit.certificate_names()),
        counts={verdict: tally[verdict] for verdict in get_args(Verdict)},
        troubled=sum(outcome.status != "ok" for outcome in audit.outcomes),
    )
    return page.encode(errors="backslashreplace").decode()  # YAML can spell lone surrogates


def data_url(certificate: Json) -> str:
    return "data:application/json;base64," + b64encode(json.dumps(certificate).encode()).decode()
