"""Works out what each call to a model costs, and keeps it within budgets and limits."""
