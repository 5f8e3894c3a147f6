"""Put questions on a large manual to the research team, and write out its reports for reading.

    python -m benchmarks.manuals PYTHON_DOCS_HTML benchmarks/questions/python_measured.toml -o reports.md

The patterns in the question file only screen a report: one can match in a report that is of no use.
"""

import argparse
import re
import statistics
import time
import tomllib
from pathlib import Path

from benchmarks.report_quality import by_team
from teamgraph.documents import Documents


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="Python 3.11's or PostgreSQL 15's documentation, in HTML")
    parser.add_argument("questions", type=Path, help="a TOML file that maps each question to its patterns")
    parser.add_argument("-o", "--output", type=Path, help="where to write the reports")
    options = parser.parse_args()
    reporter = by_team(Documents(options.folder))
    answered, refused, seconds, pages = [], [], [], []
    for question, patterns in tomllib.loads(options.questions.read_text(encoding="utf-8")).items():
        started = time.perf_counter()
        report = reporter(question)
        seconds.append(time.perf_counter() - started)
        text = re.sub(r"\\(.)", r"\1", report.body)
        right = all(re.search(pattern, text) for pattern in patterns) if patterns else not text
        (answered if patterns else refused).append(right)
        print("right" if right else "WRONG", question, flush=True)
        pages.append(f"# {question}\n\n{report.body.strip() or 'Not found.'}\n")
    print(f"Answered {sum(answered)} of {len(answered)}, refused {sum(refused)} of {len(refused)}.")
    print(f"Median {statistics.median(seconds):.1f} s a question.")
    if options.output:
        options.output.write_text("\n".join(pages), encoding="utf-8")


if __name__ == "__main__":
    main()
