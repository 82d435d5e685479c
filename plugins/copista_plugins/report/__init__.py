"""The report: a run's figures as plain values, and one HTML page that is made from those alone."""
