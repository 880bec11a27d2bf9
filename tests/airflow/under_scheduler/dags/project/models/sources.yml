sources:
  - name: loaded
    schema: main
    tables:
      - name: raw_notes
