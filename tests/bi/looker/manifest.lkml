project_name: "bi"
constant: SCHEMA { value: "marts" }
