"""YAML as another program reads it: with types, by a parser that is not the one we use."""

from ruamel.yaml import YAML


def load_yaml(text, version=(1, 2), typ="safe"):
    yaml = YAML(typ=typ, pure=True)
    yaml.version = version
    return yaml.load(text)
