"""Run the command ``cjl`` as ``python -m cjl_mm``, which is how torchrun starts it."""

import sys

from cjl_mm.cli.main import main

sys.exit(main())
