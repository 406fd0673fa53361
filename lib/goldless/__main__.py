"""`python -m goldless` is the `goldless` command."""

import sys

from goldless.cli import main

sys.exit(main())
