import re
import tomllib

from host import ROOT


def read(name):
    return (ROOT / name).read_text("utf-8")


def test_the_workflow_runs_each_test_command_of_the_readme():
    commands = re.findall(r"(?m)^\S* -m venv .*pytest$", read("README.md"))
    steps = re.findall(r"(?m)^ +run: (.*)", read(".github/workflows/tests.yml"))
    assert commands
    assert set(commands) <= set(steps)


def test_each_dependency_is_in_the_list_of_licences():
    requirements = tomllib.loads(read("pyproject.toml"))["project"]["dependencies"]
    first_cells = re.findall(r"(?m)^\| (.*?) \|", read("docs/licences.md").lower())
    listed = {name for cell in first_cells for name in cell.split(", ")}
    assert {re.match(r"[\w-]+", it)[0] for it in requirements} <= listed
