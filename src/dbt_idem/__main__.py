import sys

from dbt_idem.cli import main

sys.exit(main())
