"""The benchmark. Each module measures one thing, and yields rows for the table."""
