"""Long texts on sites that were never taught: each line of a page is scored as in or out."""
