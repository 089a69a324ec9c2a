"""A list of records, and the link to the list's next page, on sites that were never taught."""
