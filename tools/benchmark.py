#!/usr/bin/env python
"""Train and test a suite of models. This is ``cjl benchmark``, where MMPose's users look for it."""

import sys

from cjl_mm.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["benchmark", *sys.argv[1:]]))
