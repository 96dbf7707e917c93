"""One reader for each family of file formats. Each gives a `Source` of raw values."""
