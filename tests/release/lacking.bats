#!/usr/bin/env bats
# Builds without the optional libraries, which package.sh has made.
load ../system/helpers
load ../system/sim

OUT=$BUILD/package
BARE=$OUT/no-libraries/bin/cyccnt
USB=$OUT/libusb-only/bin/cyccnt

@test "configure and --version name what is missing, and only what was built is installed" {
	for library in libusb hidapi libjaylink libmicrohttpd libcurl ncursesw unicorn arm-none-eabi-gcc; do
		grep -q " no (needs .*$library" "$OUT/no-libraries.summary" || fail "the summary lacks $library"
	done
	run -0 "$BARE" --version
	for library in libusb hidapi libjaylink libcurl ncursesw; do
		assert_contains "$output" "$library"
	done
	assert_lacks "$("$USB" --version)" libusb
	assert_equal "$(cd "$OUT/no-libraries" && echo bin/* share/man/*/*)" "bin/cyccnt share/man/man1/cyccnt.1"
	run -1 grep -E 'usb|jaylink|curses|curl|microhttpd' <(readelf -d "$BARE")
}

@test "with no optional library it times calls through OpenOCD" {
	on_board "$DEMO" -- "$BARE" measure -e "$DEMO" -n 3 --mask-irq --format json crc32 \
		-f interface/cmsis-dap.cfg -f "$TOP/tests/system/any-core.cfg"
	assert_exact crc32 3 1
}

@test "a probe or a daemon that it cannot reach gets the name of the library" {
	run -3 cyccnt-sim "$DEMO" -- "$BARE" info
	assert_contains "$output" libusb
	run -3 cyccnt-sim --probe cmsis-dap-v1 "$DEMO" -- "$USB" info
	assert_contains "$output" hidapi
	run -3 cyccnt-sim --probe jlink "$DEMO" -- "$USB" info
	assert_contains "$output" libjaylink
	for command in info boards; do
		run -3 "$BARE" $command --remote http://127.0.0.1:1
		assert_contains "$output" libcurl
	done
}

@test "top on a terminal says why it has no full screen, and goes on" {
	run -0 cyccnt-sim "$DEMO" -- script -qec "$(printf '%q ' "$USB" top -e "$DEMO" -t 200ms)" /dev/null </dev/null
	assert_contains "$output" ncursesw
	assert_contains "$output" "no halts"
}
