"""Each scenario does one kind of harm to a running trial, and then has it judged."""
