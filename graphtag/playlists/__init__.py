"""Songs out to the owner's players, as playlists."""
