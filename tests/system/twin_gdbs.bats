#!/usr/bin/env bats
# The twin commands on other hosts and with other versions of gdb.
# shellcheck disable=SC2016,SC2030,SC2031,SC2034,SC2154 # $ names gdb's variables; each test has its own; bats sets the rest
load twin_helpers

@test "on a host with AMX, where gdb cannot call into the program, many cores, unknown symbols and twin-only work" {
	[[ $(uname -m) == x86_64 ]] || skip "AMX is part of x86-64"
	printf '#!/bin/sh\nLD_PRELOAD=%q exec %q "$@"\n' "$PWD/amx.so" "$GDB" >amx-gdb
	chmod +x amx-gdb
	cp "$BUILD/tests/twin/amx.so" .
	GDB=$PWD/amx-gdb
	debug '-m aiv -b 13 -w sleep sum' 'twin-run sum_custom' 'print fork_index()' 'set args -w sleep sum' \
		'twin-only sum_custom 1' twin-continue
	says 1 '13 cores are held'
	says 2 "Couldn't write extended state status"
	says 5 'result 1 of sum: 909' 'The program exited with status 0.'
	program=$PWD/standin-renamed
	debug '-w sleep sum' 'twin-run sum_custom' twin-continue
	assert_same_output '-w sleep sum'
}
