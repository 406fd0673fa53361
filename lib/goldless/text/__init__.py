"""A language's terms and sentences, and the excerpt of a document that matches a query."""
