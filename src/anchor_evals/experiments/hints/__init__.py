"""The hinted-question experiment."""
