#!/usr/bin/env bats
# The single-file scripts are joined from short sources by `make scripts`.
# shellcheck disable=SC2016 # gdb's variables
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

@test "the scripts' linter finds a misspelled name and a missing end" {
	sed 's/^      _cyc_close_call$/&s/; s/> 1000 \* $_cyc_timeout$/&s/; 0,/^  end$/{//d}' \
		"$TOP/gdb-scripts/cyccnt.gdb" >bad.gdb
	run -1 awk -f "$TOP/tests/lint-scripts.awk" bad.gdb
	for text in "uses _cyc_close_calls" "defines _cyc_close_call," "uses \$_cyc_timeouts" "is not indented"; do
		assert_contains "$output" "$text"
	done
	sed 's/^\t*_cyccnt_time_call$/&ed/; s/%S_LOCKUP%/%LOCKUP%/' "$TOP/openocd-scripts/cyccnt.cfg" >bad.cfg
	run -1 awk -f "$TOP/tests/lint-scripts.awk" bad.cfg
	for text in "uses _cyccnt_time_called" "uses %LOCKUP" "defines %S_LOCKUP"; do
		assert_contains "$output" "$text"
	done
}
