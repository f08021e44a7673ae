import sys

from prephrase_connectors.cli import main

sys.exit(main())
