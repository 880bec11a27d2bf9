project:
  target: prod
  outputs:
    prod:
      type: duckdb
      path: "{{ env_var('DATA') }}/store.duckdb"
