"""From the database to a dataset, in constant memory and from one snapshot."""
