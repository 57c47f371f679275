dist_pkgdata_DATA += openocd-scripts/cyccnt.cfg
