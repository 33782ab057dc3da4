"""`python -m pitwatch`."""

from pitwatch.cli.main import main

raise SystemExit(main())
