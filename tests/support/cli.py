"""Runs the real command line."""

import json
import subprocess
import sys


def turnkeep(*args, stdin=None, **options):
    command = [sys.executable, "-m", "turnkeep", *map(str, args)]
    return subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", timeout=300, **options)


def json_lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]
