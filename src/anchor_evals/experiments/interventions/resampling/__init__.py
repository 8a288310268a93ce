"""Which sentence decided the answer? The model goes on many times from before and after each."""
