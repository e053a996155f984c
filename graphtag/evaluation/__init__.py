"""How often an estimator is right on songs whose labels it did not see. Arrays in, a report out."""
