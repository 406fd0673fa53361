"""A reader for each format of document. All but PDF are turned into HTML, which `pages` reads.

Their parsers are slow to import, so import these only where there is a folder to read.
"""
