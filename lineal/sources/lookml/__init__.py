"""LookML projects: views, explores and dashboards."""
