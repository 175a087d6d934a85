"""Works out what each call to a model costs."""
