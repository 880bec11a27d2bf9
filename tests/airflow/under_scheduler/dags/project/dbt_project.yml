name: project
profile: project
flags:
  send_anonymous_usage_stats: false
on-run-end: ["{{ log('dbt_hooks.capture') }}"]
