"""Links to brokers, and the topics used on them."""
