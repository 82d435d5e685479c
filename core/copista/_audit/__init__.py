"""An audit of a copy on real rows: proxies for protected columns, figures by group, and flips."""
