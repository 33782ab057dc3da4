import subprocess
import sys
from pathlib import Path


def test_the_short_campaign_finds_no_breach(mosquitto):
    command = [sys.executable, "-m", "campaign", "--short", "--untimed"]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert run.stdout.count(" ok ") >= 12
