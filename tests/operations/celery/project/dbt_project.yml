name: far
profile: far
on-run-end: ["{{ log('dbt_hooks.capture') }}"]
