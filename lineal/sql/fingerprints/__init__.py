"""What SQL computes, apart from how it is written: its columns and its rows, each as a digest."""
