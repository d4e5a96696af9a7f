import sys

from pixlabel.cli import main

sys.exit(main())
