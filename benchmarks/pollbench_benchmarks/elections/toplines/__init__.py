"""Published polls in nine countries: the loader in `base`, and a file for each country."""
