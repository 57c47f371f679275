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

# use_gdb VERSION: ./quickstart takes these from conda-forge, where it finds micromamba.
use_gdb() {
	tools=${TWIN_TOOLS:-$BUILD/../tools}/gdb-$1/bin
	[[ -x $tools/gdb ]] || skip "needs gdb $1 from conda-forge, which ./quickstart test installs if micromamba is there"
	GDB=$tools/gdb
	assert_contains "$("$GDB" --version)" " $1"
}

main_commands_work() {
	debug '-w sleep matmul' 'twin-run matmul_custom' twin-next twin-next twin-step "twin-until $(at iterated)" \
		'twin-print core' 'twin-save mm.product product.bin' 'twin-tensor mm.product 1' 'twin-compare mm.product product.bin' \
		'twin-watch y.address_ + 2' twin-continue 'twin-watch off' twin-continue \
		'set args -m aiv -b 2 -w sleep -f skip -c 1 sum' 'twin-run sum_custom' twin-continue twin-cores \
		'set args -m aiv -b 2 -f abort -c 1 checked' 'twin-only checked_custom 1' twin-continue twin-continue
	says 3 "AIC_0: waiting at $(at register)" "AIV_0, AIV_1: held at $(at registered)"
	says 4 fork_index
	says 6 'AIV_0   1' 'AIV_1   2'
	assert_equal "$(numbers 8)" 42
	says 9 'All 28 int32 elements match.'
	says 11 'AIV_1 changed' 'from 0 to 42'
	says 13 'result 1 of matmul: 84' 'The program exited with status 0.'
	says 16 Deadlock "AIV_0: waiting on flag 14 at $(at barrier)" 'AIV_1: exited 0'
	assert_equal "$(columns 17 2 7)" 'AIV_0:waiting AIV_1:exited'
	says 20 'Failed to pass Abs' "crashed with SIGABRT at $(at checked)" 'src: float, 14 elements'
	says 21 "ErrorRead4 at $(at checked)"
}

@test "the main commands work with gdb 11" {
	use_gdb 11.2
	main_commands_work
}

@test "the main commands work with gdb 18, and with GNU awk" {
	use_gdb 18.1
	mkdir bin
	ln -s "$tools/gawk" bin/awk
	PATH=$PWD/bin:$PATH main_commands_work
}

@test "an older gdb loads the script without a word, and its commands say what they need" {
	gdb_options+=(-iex 'set $_gdb_major = 10')
	debug sum 'twin-run sum_custom' 'twin-tensor x'
	assert_equal "${lines[0]}" @@1
	says 1 'need gdb 11 or later'
	says 2 'need gdb 11 or later'
	((status != 0))
}

@test "GNU awk's lint finds nothing in the awk programs" {
	use_gdb 18.1
	cd "$TOP/gdb-scripts/ascend-twin/programs"
	for file in *.awk; do
		"$tools/gawk" --posix --lint --pretty-print=/dev/null -f "$file" 2>&1 </dev/null
	done >"$BATS_TEST_TMPDIR/lint.txt"
	# Functions are shared between files.
	run -1 grep -v "never called directly\|called but never defined" "$BATS_TEST_TMPDIR/lint.txt"
}
