#!/usr/bin/env python
"""Train a model from a config. This is ``cjl train``, where MMPose's users look for it."""

import sys

from cjl_mm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
