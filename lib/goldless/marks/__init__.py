"""People's yes-or-no marks, for both tools. Nothing here knows of questions or documents.

A mark travels through these modules in turn:

    cards, page, terminal   show an item to a person, and take their verdict
    sheets                  read and write the table that holds the verdicts
    items                   find the item that a row was made for, by the text that it shows
    people                  merge several people's marks, and say how far they agree
    store                   keep every mark in a tool's folder, and write the next sheet
"""
