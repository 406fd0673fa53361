"""Reading users' files and writing results safely, for every notebook and both tools."""
