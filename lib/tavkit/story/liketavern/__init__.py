"""The files of the dsh-liketavern plugin, turned into our records."""
