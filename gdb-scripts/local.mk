dist_pkgdata_DATA += gdb-scripts/ascend-twin.gdb
