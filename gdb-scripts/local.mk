dist_pkgdata_DATA += gdb-scripts/ascend-twin.gdb
dist_pkgdata_DATA += gdb-scripts/cyccnt.gdb

# Each script NAME.EXT is one file that works copied alone. It is joined from the sources in the folder NAME, and kept
# in the repository. Run `make scripts` after changing a source; tests/system/joined.bats fails until then.
joined_scripts = gdb-scripts/cyccnt.gdb
joined_scripts += gdb-scripts/ascend-twin.gdb
EXTRA_DIST += gdb-scripts/join.awk $(basename $(joined_scripts))

scripts:
	cd $(srcdir) && for script in $(joined_scripts); do \
		$(AWK) -f gdb-scripts/join.awk "$${script%.*}"/main.* >"$$script.new" && mv "$$script.new" "$$script" || exit; \
	done

.PHONY: scripts
