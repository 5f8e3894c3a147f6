import os
import subprocess
import sys
from pathlib import Path

from tests.serve.servers import TOKEN

EXAMPLES = os.environ.get("TEAMGRAPH_TEST_EXAMPLES", "10")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_generated_requests_meet_no_server_error_and_get_what_the_description_says(office, tmp_path):
    known = [office.run(task)["id"] for task in ("Say it", "Pay generated", "Fail always")]
    # Made-up ids would only ever be "not found".
    (tmp_path / "schemathesis.toml").write_text(
        f"[dictionaries.runs]\nvalues = {known}\n"
        '[parameters]\n"path.id" = { dictionary = "runs", probability = 0.8 }\n"path.number" = 3\n'
    )
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{office.url}/openapi.json"]
    command += ["-H", f"Authorization: Bearer {TOKEN}", "--checks", CHECKS, "--include-path-regex", "^/api/"]
    command += ["--phases", "fuzzing", "--seed", "1", "--max-examples", EXAMPLES, "--generation-database", "none"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    native = [line for line in office.log() if not line.get("path", "").startswith("/v1")]  # There a failed run is 500.
    assert [line for line in native if line["level"] == "error" or line.get("status") == 500] == []
