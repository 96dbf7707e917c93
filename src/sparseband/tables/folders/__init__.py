"""Folders and archives in which each file is an item: a picture or a document."""
