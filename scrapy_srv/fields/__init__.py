"""Field extraction: finding labels on their pages, learning from them, and answering."""
