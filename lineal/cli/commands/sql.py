from lineal.cli.sql import sql

COMMANDS = {"sql": sql}
