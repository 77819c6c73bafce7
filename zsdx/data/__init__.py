"""What is trained and measured on: data sets, importers, painted lesions and marked text."""
