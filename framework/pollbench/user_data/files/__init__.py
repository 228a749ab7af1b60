"""Every format, as people save it. `reading.read` gives a `Sheet` of cells."""
