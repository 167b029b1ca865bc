"""Scans a list of repositories on a Ray cluster. It needs `patchsift[ray]`."""
