"""People's yes-or-no marks: the sheets that hold them, and the places where they are made."""
