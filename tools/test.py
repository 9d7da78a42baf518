#!/usr/bin/env python
"""Score checkpoints on test films. This is ``cjl test``, where MMPose's users look for it."""

import sys

from cjl_mm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
