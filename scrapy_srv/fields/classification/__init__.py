"""Which of a few values a page has, on sites that were never taught, such as its kind."""
