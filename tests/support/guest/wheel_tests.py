"""In Nova's environment: run the wheel's tests, whose names arrive one a line on standard input.

Argument: a directory. Each test's result goes into a JSON file there that has the test's name.
"""

import gc
import json
import sys
import unittest
from pathlib import Path

import nova.tests.functional  # noqa: F401  (before the tests, as it may patch the standard library)

results = Path(sys.argv[1])
gc.set_threshold(50_000)
while name := sys.stdin.readline().strip():
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    outcome = {
        "ran": result.testsRun,
        "problems": [text for _, text in result.errors + result.failures],
        "skipped": [reason for _, reason in result.skipped],
    }
    (results / "unfinished").write_text(json.dumps(outcome))
    (results / "unfinished").rename(results / name)
