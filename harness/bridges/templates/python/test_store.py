import os
import subprocess


def test_the_store_keeps_the_contract() -> None:
    subprocess.run(["make", "check"], cwd=os.path.dirname(__file__), check=True)
