"""What runs inside a task: sees what it reads and writes, and reports that."""
