seeds:
  - name: countries
    description: The countries that the shop delivers to, and their sales regions.
    config:
      meta:
        owner: finance@example.com
    columns:
      - name: code
        description: ISO 3166 two-letter code.
        data_tests: [unique]
