"""The manual's examples, which run as a reader would run them from the checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).resolve().parents[3]
# torch.compile takes too long for an example, and test_torch.py covers it.
PAGES = [CHECKOUT / "README.md", *sorted(set(CHECKOUT.glob("docs/*.md")) - {CHECKOUT / "docs/pytorch.md"})]


def examples_in(language: str) -> list[object]:
    """A page's blocks are joined, because a later one may use what an earlier one defined."""
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    texts = {page.name: "".join(pattern.findall(page.read_text())) for page in PAGES}
    return [pytest.param(text, id=name) for name, text in texts.items() if text]


@pytest.fixture
def folder(tmp_path: Path, build_dir: Path, user_ops_library: Path) -> Path:
    """A place for the files that examples write, with those that they read."""
    (tmp_path / "build").symlink_to(build_dir)
    (tmp_path / "examples").symlink_to(CHECKOUT / "examples")
    (tmp_path / "libclip.so").symlink_to(user_ops_library)
    return tmp_path


def output_of(command: list[str], folder: Path, build_dir: Path) -> list[str]:
    paths = {"PATH": f"{build_dir / 'bin'}:{os.environ['PATH']}", "PYTHONPATH": str(build_dir / "python")}
    result = subprocess.run(command, cwd=folder, env=os.environ | paths, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


@pytest.mark.parametrize("program", examples_in("python"))
def test_python_prints_what_its_comments_say(program: str, folder: Path, build_dir: Path) -> None:
    expected = re.findall(r"^print\(.*\)  # (.*)$", program, re.MULTILINE)
    assert expected, "a page's examples must print a result, and give it in a comment"
    assert output_of([sys.executable, "-c", program], folder, build_dir) == expected


@pytest.mark.parametrize("transcript", examples_in("console"))
def test_commands_print_what_follows_them(transcript: str, folder: Path, build_dir: Path) -> None:
    lines = transcript.splitlines()
    script = "\n".join(line.removeprefix("$ ") for line in lines if line.startswith("$ "))
    expected = [line for line in lines if not line.startswith("$ ")]
    assert output_of(["bash", "-ec", script], folder, build_dir) == expected
