"""Results on disk: the file format, and the store of runs that `out=` keeps in a folder."""
