#!/usr/bin/env bats
# The single-file scripts are joined from short sources by `make scripts`.
load helpers

JOIN=$TOP/gdb-scripts/join.awk

@test "each script is what its sources join to" {
	local main joined=0
	for main in "$TOP"/{gdb,openocd}-scripts/*/main.*; do
		awk -f "$JOIN" "$main" | diff - "${main%/*}".* || fail "${main%/*} has changed; run 'make scripts'"
		joined=$((joined + 1))
	done
	((joined >= 2))
}

@test "a source is included, quoted or put on one line, and a missing one is an error" {
	printf '%s\n' '# SPDX-License-Identifier: X' '#include outer' last >main
	printf '%s\n' '# SPDX-License-Identifier: X' '# kept' '#quote inner row ' '  #inline inner' >outer
	printf '%s\n' '# dropped' a '' b >inner
	run -0 awk -f "$JOIN" main
	assert_equal "$(sed 1,2d <<<"$output")" $'# kept\nrow a\nrow b\na \\\nb \\\nlast'
	rm inner
	run -1 awk -f "$JOIN" main
	assert_contains "$output" "cannot read inner"
}
