"""report.html: one file with no scripts and no links to anything else."""
