"""Declaration files: assets, manual steps, connectors, teams, annotations and a glossary, in YAML."""
