"""Styled text, Markdown, LaTeX, the word filter and redaction."""
