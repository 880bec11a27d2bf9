"""Kafka Connect configurations: Debezium sources and JDBC sinks."""
