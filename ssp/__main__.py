"""`python -m ssp` is the `ssp` command."""

import sys

from ssp.cli import main

sys.exit(main())
