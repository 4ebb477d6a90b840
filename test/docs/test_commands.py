"""What the manual tells its reader to type exists, whether or not it can be run here."""

import re
from dataclasses import asdict
from importlib.util import find_spec
from itertools import pairwise

import pytest
import typer

from girsdf_ros.cli.main import app
from girsdf_ros.core.config.loading import load_settings
from girsdf_ros.core.config.options import OPTIONS, overrides_from
from girsdf_ros.core.errors import UserError
from girsdf_ros.intention.fusion.fusers import FUSERS
from girsdf_ros.intention.model_card import BUNDLED, GAZE_YOLO, RECURRENT
from girsdf_ros.intention.scorers import SCORERS
from girsdf_ros.lab.bench.parts import PARTS
from girsdf_ros.lab.evaluation.entries import FITTED_EMD
from girsdf_ros.lab.soak.__main__ import main as soak
from girsdf_ros.nodes.graph import NAMED_ARMS, NODE_INPUTS, ROLES
from test.docs.pages import NOT_RUN, PAGES, ROOT, RUN, blocks, commands, each, inline

COMMANDS = typer.main.get_command(app).commands
PARAMETERS = asdict(load_settings())
NAMES = {
    "--source": {"pupil", "demo", "topics"},
    "--model": {*SCORERS, BUNDLED, FITTED_EMD, GAZE_YOLO},
    "--fusion": {*FUSERS, *RECURRENT},
    "--arm": set(NAMED_ARMS),
    "--nodes": {*ROLES, *NODE_INPUTS},
    "--only": set(PARTS),
}
"""What these options take, besides paths and addresses."""
OTHER_OPTIONS = {"--help", "--show-args", "--still"}


def check_values(words):
    for option, value in pairwise(words):
        if option in NAMES and re.fullmatch("[a-z][a-z,-]*", value):
            assert set(value.split(",")) <= NAMES[option], words
        if option == "--set" and "=" in value:
            load_settings(overrides_from({}, [value]))


def check_command(words):
    match words:
        case ["girsdf", name, *arguments]:
            given = COMMANDS[name].make_context(name, list(arguments)).params
            load_settings(overrides_from({k: given.get(k) for k in OPTIONS}, []))
            check_values(arguments)
        case ["ros2", "launch", "girsdf", file, *arguments]:
            assert (ROOT / "launch" / file).is_file()
            for name, value in (argument.split(":=") for argument in arguments):
                assert name in {option.name for option in COMMANDS["bringup"].params}
                check_values([f"--{name}", value])
        case ["python", "-m", "girsdf_ros.lab.soak", *arguments]:
            (command := typer.Typer()).command()(soak)
            typer.main.get_command(command).make_context("soak", arguments)
        case ["python", "-m", module, *_]:
            assert find_spec(module), module
        case ["make", target]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text()


def check_mention(text):
    """In a sentence, a command may lack its arguments, and an option its command."""
    words = text.split()
    if words[0] == "girsdf" or words[0].startswith("--"):
        named = [COMMANDS[words[1]]] if words[0] == "girsdf" and words[1:] else COMMANDS.values()
        known = {o for c in named for p in c.params for o in (*p.opts, *p.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known | OTHER_OPTIONS, text
        check_values([word.strip("'") for word in words])
    elif words[0] in ("python", "make"):
        check_command(words)
    elif (name := re.fullmatch(r"(\w+)\.(\w+)", text)) and name[1] in PARAMETERS:
        assert name[2] in PARAMETERS[name[1]], text


@each(PAGES)
def test_the_real_parser_takes_every_command_in_a_block(page):
    for language, text in blocks(page):
        if language in ("sh", NOT_RUN):
            for words in commands(text):
                check_command(words)
        elif language not in RUN:
            assert not re.search("^(girsdf|python|ros2) ", text, re.M), "fence it as sh or console"


@each(PAGES)
def test_every_command_option_and_parameter_in_a_sentence_exists(page):
    for code in inline(page, "code_inline"):
        check_mention(code.content)


@pytest.mark.parametrize(
    "line",
    [
        "girsdf bringup --sauce demo",
        "girsdf bringup --transport quic",
        "girsdf bringup --set fusion.commit_s=300",
        "girsdf bringup --model hit-scan",
        "girsdf run demo",
        "ros2 launch girsdf bringup.launch.py sauce:=demo",
        "python -m girsdf_ros.lab.soak --hours 1",
    ],
)
def test_an_example_that_has_rotted_is_noticed(line):
    with pytest.raises((AssertionError, UserError, typer.TyperException)):
        check_command(line.split())
