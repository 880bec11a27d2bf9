"""What the readers of BI tools and semantic layers share."""
