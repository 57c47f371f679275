#!/usr/bin/env bats
# The tarball and the Debian packages that package.sh has made.
load ../system/helpers

OUT=$BUILD/package
ROOT=$OUT/root

@test "the tarball has each file of the repository" {
	[[ -e $TOP/.git ]] || skip "this is not a git clone"
	git -C "$TOP" ls-files | grep -v '^\.git\|^\.ci/' | sort >tracked
	grep -qx configure.ac tracked
	tar -tf "$OUT"/*.tar.gz | cut -d / -f 2- | sort >packed
	assert_empty "$(comm -23 tracked packed)"
}

@test "lintian finds no error, and the packages have the programs' version" {
	# The one warning: AppStream data would need an identifier under a domain, which the project has not.
	assert_equal "$(awk '/^[EW]:/ { print $1, $3 }' "$OUT/lintian.txt")" "W: appstream-metadata-missing-modalias-provide"
	for name in cyccnt cyccnt-daemon cyccnt-sim; do
		assert_equal "cyccnt $(dpkg-deb -f "$OUT/${name}_"*.deb Version)" "$(cyccnt --version | sed -n 1p)"
	done
}

@test "the packages put the scripts where OpenOCD and gdb look by themselves" {
	[[ $ROOT/usr/share/openocd/site/cyccnt.cfg -ef $ROOT/usr/share/cyccnt/cyccnt.cfg ]]
	assert_contains "$(openocd -d3 -c shutdown 2>&1)" /share/openocd/site
	folder=$(gdb-multiarch --configuration | sed -n 's/.*--with-system-gdbinit-dir=//p')
	assert_equal "$(readlink "$ROOT$folder/cyccnt.gdb")" /usr/share/cyccnt/cyccnt.gdb
}

@test "the service is off until it is enabled, and its configuration is a conffile that names no board" {
	dpkg-deb -e "$OUT"/cyccnt-daemon_*.deb control
	assert_equal "$(<control/conffiles)" /etc/cyccnt/cyccntd.conf
	grep -q systemd-sysusers control/postinst
	grep -q 'debian-installed.*cyccntd.service' control/postinst
	run -2 cyccntd -c "$ROOT/etc/cyccnt/cyccntd.conf" --check
	assert_contains "$output" "[board"
	sed "/^;\[board motor/,/^\$/s/^;\([^ ]\)/\1/; s|/srv/firmware/motor.elf|$DEMO|" "$ROOT/etc/cyccnt/cyccntd.conf" >mine.conf
	run -0 cyccntd -c mine.conf --check
	assert_contains "$output" "[board motor]"
}
