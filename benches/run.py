#!/usr/bin/env python3
"""Measures action-shell against its peers, and prints the tables of docs/performance.md.

The first run installs the peers and the Linux source in benches/.work. That needs apt-get, npm and micromamba (or
cargo, to build ripgrep), and 2 GB of disk. The part `commands` needs bubblewrap.
"""

import argparse

import commands
import costs
import forks
import growth
import peers
import searching
import serving
from figures import Target, machine, table

PARTS = ("search", "serving", "commands", "growth", "costs", "fork")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run only this part; repeatable")
    parser.add_argument("--binary", help="measure this binary, in place of a new release build")
    parser.add_argument("--rounds", type=int, default=3, help="sessions whose median is each search's time")
    parser.add_argument("--requests", type=int, default=1_000_000, help="length of the long session")
    options = parser.parse_args()
    parts = options.only or PARTS
    binary = peers.action_shell(options.binary)

    targets: list[Target] = []
    sections: list[str] = []
    if "search" in parts:
        searching.measure(binary, options.rounds, targets, sections)
    if "serving" in parts:
        serving.measure(binary, targets)
    if "commands" in parts:
        commands.measure(binary, targets)
    if "fork" in parts:
        forks.measure(binary, targets)
    if "growth" in parts:
        growth.measure(binary, options.requests, sections)
    if "costs" in parts:
        costs.measure(binary, sections)

    if targets:
        heads = ("Work", "action-shell", "Peer", "Ratio", "Target", "Met")
        sections.insert(0, table("Against the peers", heads, [target.row() for target in targets]))
    print(machine(), *sections, sep="\n\n")


if __name__ == "__main__":
    main()
