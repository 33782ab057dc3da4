"""The running agent: the one loop that joins the brokers, the engine and the store."""
