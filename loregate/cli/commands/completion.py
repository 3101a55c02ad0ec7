"""Print the script that makes Tab complete commands, options and page names.

bash, in ~/.bashrc:                  eval "$(lore completion bash)"
zsh, in ~/.zshrc after compinit:     eval "$(lore completion zsh)"
fish, in ~/.config/fish/config.fish: lore completion fish | source
"""

import argparse

GROUP = "Set up"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="your shell")


def run(args: argparse.Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["lore"], shell=args.shell))
    return 0
