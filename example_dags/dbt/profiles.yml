shop:
  target: prod
  outputs:
    prod:
      type: duckdb
      path: "{{ env_var('SHOP_DATA', '~/shop-data') }}/warehouse.duckdb"
