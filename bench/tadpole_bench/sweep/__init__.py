"""The search for cliffs: each op over types, sizes, widths and layouts, beside the peers."""
