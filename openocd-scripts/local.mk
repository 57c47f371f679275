dist_pkgdata_DATA += openocd-scripts/cyccnt.cfg
joined_scripts += openocd-scripts/cyccnt.cfg
