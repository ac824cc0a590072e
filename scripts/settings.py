"""Writes config/manet.yaml, config/train.yaml and docs/settings.md from manet_ros/config.py."""

import json
from pathlib import Path

from manet_ros import config

ROOT = Path(__file__).parent.parent
SECTIONS = {
    "Tracker": (
        config.TrackerOptions,
        None,
        "Arguments of `Tracker`, options and node parameters.",
    ),
    "Streams": (
        config.StreamSettings,
        None,
        "Node parameters, and options wherever a bag is read.",
    ),
    "Node": (config.NodeSettings, (config.TrackerOptions, config.StreamSettings), "Parameters."),
    "Replay": (config.ReplaySettings, (config.Topics,), "Arguments of `replay.launch.py`."),
    "Trainer": (
        config.TrainSettings,
        (config.ModelOptions,),
        "With preset, weights, device, seed.",
    ),
}


def yaml_lines(kind, indent=""):
    return "".join(
        f"{indent}# {schema['description']}\n{indent}{name}: {yaml_value(schema['default'])}\n"
        for name, schema in config.describe(kind).items()
    )


def yaml_value(value):
    return json.dumps(value).replace("1e-", "1.0e-")  # YAML 1.1 wants the point


def table(kind, told):
    rows = ["| Name | Default | Range | Meaning |", "|---|---|---|---|"]
    known = {name for other in told or () for name in config.describe(other)}
    for name, schema in config.describe(kind).items():
        bounds = " to ".join(f"{schema[end]:g}" for end in ("minimum", "maximum") if end in schema)
        allowed, default = (
            ", ".join(schema.get("enum", [])) or bounds,
            json.dumps(schema["default"]),
        )
        if name not in known:
            rows.append(f"| `{name}` | `{default}` | {allowed} | {schema['description']} |")
    return "\n".join(rows)


def texts():
    sections = (f"## {t}\n\n{use}\n\n{table(k, told)}\n" for t, (k, told, use) in SECTIONS.items())
    return {
        "config/manet.yaml": "# Every parameter of the tracker node, at its default.\n"
        "/**/manet:\n  ros__parameters:\n" + yaml_lines(config.NodeSettings, "    "),
        "config/train.yaml": "# Every setting of the trainer, at its default.\n"
        + yaml_lines(config.TrainSettings),
        "docs/settings.md": "# Settings\n\n"
        "A setting `some_name` is `--some-name` to a command and `some_name:=` to a launch file.\n"
        "The node's parameters are fixed while it runs.\n\n" + "\n".join(sections),
    }


if __name__ == "__main__":
    for name, text in texts().items():
        (ROOT / name).write_text(text)
