"""Ways through a library: like songs, paths, a map, doubtful labels and what to label next."""
