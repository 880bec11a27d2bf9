"""Lineal inside Airflow."""
