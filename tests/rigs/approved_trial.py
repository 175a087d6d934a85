"""Counts which questions get an approved answer: `python -m tests.rigs.approved_trial`.

The questions are model-labelled, and were written by a model that had not seen the matcher.
"""

from collections import Counter

from bridge.knowledge.approved.file import ApprovedAnswer
from bridge.knowledge.approved.matching import Matcher
from tests.harness import cases


def outcomes():
    """Yield each question's kind, what it gets, and its text."""
    rows = cases("approved_trial")
    matcher = Matcher(ApprovedAnswer(row["taught"], "Yes.") for row in rows if "taught" in row)
    for row in rows:
        taught = row.pop("taught", None)
        for kind, questions in row.items():
            for question in questions:
                yield kind, _outcome(matcher, question, taught), question


def _outcome(matcher, question, taught):
    if matcher.same(question):
        return "at once"
    facts = [answer.question for answer in matcher.similar(question)]
    if not facts:
        return "nothing"
    return "first fact" if facts[0] == taught else "another first fact"


if __name__ == "__main__":
    found = sorted(outcomes())
    for row in found:
        print(*row, sep="\t")
    for (kind, outcome), count in Counter(row[:2] for row in found).items():
        print(f"{count:4} {kind}: {outcome}")
