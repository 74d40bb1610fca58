import sys

from timbrel.cli.main import main

sys.exit(main())
