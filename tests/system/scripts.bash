# Running the OpenOCD and gdb scripts on a virtual board. Load it after helpers and sim. No port is opened.
# OpenOCD and gdb must end with $STATUS, or with 0 if that is unset.
# shellcheck disable=SC2016,SC2154 # gdb's and jq's variables; those that run sets

CFG=$TOP/openocd-scripts/cyccnt.cfg
GDB_SCRIPT=$TOP/gdb-scripts/cyccnt.gdb
NO_PORTS='gdb_port disabled; tcl_port disabled; telnet_port disabled'
# For `target extended-remote`.
PIPED_OPENOCD="| openocd -c 'log_output openocd.log; gdb_port pipe; tcl_port disabled; telnet_port disabled' \
-c 'set CYCCNT_PROBE cmsis-dap' -f '$CFG' 2>/dev/null"

# tcl_on SCRIPT [SIM_OPTION...] ELF: runs the Tcl with cyccnt.cfg alone, after `cyccnt elf` ($ELF, or the board's).
# There, `attempt COMMAND...` prints an error and goes on, and `keep DICT` makes a result.json of what measure returns.
tcl_on() {
	cat >test.tcl <<-END
		proc attempt {args} { if {[catch \$args result]} { echo \$result } }
		proc keep {result} { exec echo "\{\"calls\": \[[join \$result(calls) ,]\], [join [lmap key {
			count min median mean max dropped interrupted resets} {format {"%s": %s} \$key \$result(\$key)}] ,]\}" >result.json }
		proc sim {args} { exec cyccnt-sim --control \$args }
		cyccnt timeout 100
		cyccnt elf {${ELF:-${*: -1}}}
		$1
	END
	rm -f result.json
	run_checked cyccnt-sim --truth truth.json "${@:2}" -- env CYCCNT_PROBE=cmsis-dap \
		openocd -c "$NO_PORTS" -f "$CFG" -f test.tcl -c shutdown
}

# write_gdb_script SCRIPT: there, `keep` makes a result.json of what the last command left.
write_gdb_script() {
	cat >test.gdb <<-'END'
		define show-result
		  printf "{\"count\": %d, \"min\": %lld, \"mean\": %f, \"max\": %lld, \"last\": %lld}\n", $cyc_count, $cyc_min, $cyc_mean, $cyc_max, $cyc_last
		end
		define keep
		  pipe show-result | cat >result.json
		end
	END
	printf '%s\n' "source $GDB_SCRIPT" "cyc-clock 16MHz" "cyc-timeout 100" "set remotetimeout 60" \
		"target extended-remote $PIPED_OPENOCD" "$1" >>test.gdb
	rm -f result.json
}

# gdb_on SCRIPT [SIM_OPTION...] ELF: runs it in gdb, with $ELF or the board's.
gdb_on() {
	write_gdb_script "$1"
	run_checked cyccnt-sim --truth truth.json "${@:2}" -- gdb-multiarch -nx -batch "${ELF:-${*: -1}}" -x test.gdb
}

# assert_true_figures NAME COUNT [SPARE]: result.json is that of the last COUNT true calls, before which there are
# at most SPARE.
assert_true_figures() {
	[[ -s result.json ]] || fail "no result" "$output"
	true_calls "$1" >true-calls.json
	assert_json result.json '($all[0][-$count:] | map(.cycles)) as $true
		| ($all[0] | length | . >= $count and . <= $count + $spare) and .count == $count
		and .min == ($true | min) and .max == ($true | max) and (.mean - ($true | add / $count) | fabs) < 0.051
		and (if .calls then .calls == $true else .last == $true[-1] end)' \
		--slurpfile all true-calls.json --argjson count "$2" --argjson spare "${3:-0}" ||
		fail "the truth: $(jq -c 'map(.cycles)' true-calls.json)" "$output"
}

# assert_refused CAUSE
assert_refused() {
	assert_contains "$output" "$1"
	assert_lacks "$output" "  cycles"
}

# assert_as_found [BREAKPOINTS]: but for what OpenOCD itself does on attaching.
assert_as_found() {
	assert_truth '(.debugger | .memory_writes == 0 and .cyccnt_writes == 0 and .counter_disables == 0)
		and .faults == 0 and (.state | (.masked | not) and .demcr % 2 == 0 and .breakpoints == '"${1:-0}"'
		and .watchpoints == 0 and (.dwt_ctrl / 262144 | floor) % 4 == 0)'
}

# make_stale ELF FUNCTION: writes stale.elf, whose FUNCTION differs 4 bytes in, and prints that address.
make_stale() {
	local at=$(($(address_of "$1" "$2") + 4))
	arm-none-eabi-objcopy -O binary -j .text "$1" text.bin
	printf '\x00\xbf' | dd of=text.bin bs=1 conv=notrunc status=none \
		seek=$((at - 0x$(arm-none-eabi-objdump -h "$1" | awk '$2 == ".text" { print $4 }')))
	arm-none-eabi-objcopy --update-section .text=text.bin "$1" stale.elf
	printf '0x%08x\n' $at
}
