models:
  - name: visits
    semantic_model: {enabled: true}
    agg_time_dimension: seen_at
    columns:
      - {name: visit_id, entity: {type: primary, name: visit}}
      - {name: customer_id, entity: {type: foreign, name: customer}}
      - {name: seen_at, granularity: day, dimension: {type: time}}
      - {name: page, dimension: {type: categorical, name: landing_page}}
    derived_semantics:
      dimensions: [{name: is_long, type: categorical, expr: seconds > 60}]
    metrics:
      - {name: visit_count, label: Visits, type: simple, agg: count, expr: visit_id}
      - name: long_minutes
        label: Minutes in long visits
        type: simple
        agg: sum
        expr: seconds / 60
        filter: "{{ Dimension('visit__is_long') }}"
      - {name: long_visits, label: Long visits, type: simple, agg: count, expr: "nullif(seconds, 0)"}
      - {name: minutes_to_date, label: Minutes to date, type: cumulative, input_metric: long_minutes}
      - name: return_rate
        label: Return rate
        type: conversion
        entity: customer
        calculation: conversion_rate
        base_metric: visit_count
        conversion_metric: long_visits
