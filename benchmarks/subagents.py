"""Ten questions for the second example, on the real default model: python -m benchmarks.subagents"""

import math
import re
import runpy
from pathlib import Path

ROOT, SQUARE = "square_root_agent", "squaring_agent"
QUESTIONS = [
    ("What is the square root of 456?", ROOT, math.sqrt(456)),
    ("What is the square of 37?", SQUARE, 37**2),
    ("Find the square root of 7921.", ROOT, 89),
    ("What is 214 squared?", SQUARE, 214**2),
    ("Give me the square root of 3.", ROOT, math.sqrt(3)),
    ("Please square 12.5.", SQUARE, 12.5**2),
    ("I need the square root of 98765.", ROOT, math.sqrt(98765)),
    ("Calculate the square of 999.", SQUARE, 999**2),
    ("How much is the square root of 0.81?", ROOT, 0.9),
    ("Square the number 68.", SQUARE, 68**2),
]


def main() -> None:
    team = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "2_subagents.py"))["team"]
    right = 0
    for question, agent, value in QUESTIONS:
        result = team.run(question)
        route = [event.agent for event in result.trace if event.kind == "start"][1:]
        numbers = map(float, re.findall(r"\d+(?:\.\d+)?", result.answer.replace(",", "")))
        good = route[:1] == [agent] and any(abs(number - value) < 0.01 for number in numbers)
        right += good
        print("right" if good else "WRONG", question, route, result.answer, flush=True)
    print(f"{right} of {len(QUESTIONS)}")


if __name__ == "__main__":
    main()
