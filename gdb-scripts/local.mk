dist_pkgdata_DATA += gdb-scripts/ascend-twin.gdb
dist_pkgdata_DATA += gdb-scripts/cyccnt.gdb
