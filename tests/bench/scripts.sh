#!/usr/bin/env bash
# The two scripts against the loops that people write by hand, on the same virtual probe.
# shellcheck disable=SC2016 # Tcl's and gdb's variables
# shellcheck source=lib.sh
source "$(dirname "$0")/lib.sh"

ELF=$FIRMWARE/cases.elf
CFG=$TOP/openocd-scripts/cyccnt.cfg
TCL_CALLS=100
GDB_CALLS=50
export CYCCNT_PROBE=cmsis-dap

cat >race.tcl <<'EOF2'
proc plain {entry count} {
	foreach call [range $count] {
		bp $entry 2 hw; resume; wait_halt; rbp $entry
		set start [read_memory 0xe0001004 32 1]
		set back [expr {[dict get [get_reg lr] lr] & ~1}]
		bp $back 2 hw; resume; wait_halt; rbp $back
		lappend cycles [expr {[read_memory 0xe0001004 32 1] - $start}]
	}
}
init; halt
echo "plain [lindex [time {plain $entry $count}] 0]"
echo "ours [lindex [time {set result [cyccnt measure leaf $count]}] 0] $result(count)"
EOF2
entry=0x$(arm-none-eabi-nm "$ELF" | awk '$3 == "leaf" { print $1 }')
for latency in 125us 1ms; do
	cyccnt-sim --latency $latency "$ELF" -- openocd -c 'gdb_port disabled; tcl_port disabled; telnet_port disabled' \
		-f "$CFG" -c "cyccnt elf {$ELF}; set entry $entry; set count $TCL_CALLS" -f race.tcl -c shutdown 2>log
	read -r plain ours < <(awk '$1 == "plain" { plain = $2 } $1 == "ours" { print $3 * 1e6 / plain, $3 * 1e6 / $2 }' log)
	figure "cyccnt measure in Tcl, USB round trip $latency" "$ours" calls/s
	target "  against a plain Tcl loop" "$(calc "$ours / $plain")" times '>=' 1
done

cat >sample.tcl <<'EOF2'
init
lassign {0 0} samples us
while {$us < 1500000} {
	incr us [lindex [time {regexp {([0-9]+) samples} [capture {profile 1 gmon.out}] -> count}] 0]
	incr samples $count
}
echo "plain $us $samples"
echo "ours [lindex [time {set result [cyccnt sample 2]}] 0] $result(samples)"
EOF2
for latency in 125us 1ms; do
	cyccnt-sim --latency $latency "$ELF" -- openocd -c 'gdb_port disabled; tcl_port disabled; telnet_port disabled' \
		-f "$CFG" -c "adapter speed 4000; cyccnt elf {$ELF}" -f sample.tcl -c shutdown 2>log
	read -r plain ours < <(awk '$1 == "plain" { plain = $3 / $2 } $1 == "ours" { print 1e6 * plain, 1e6 * $3 / $2 }' log)
	figure "cyccnt sample in Tcl, USB round trip $latency" "$ours" samples/s
	target "  against OpenOCD's profile" "$(calc "$ours / $plain")" times '>=' 0.7
done

cat >race.gdb <<'EOF2'
define stamp
  shell date +"$arg0 %s.%N"
end
cyc-enable
cyc-clock 16MHz
stamp start
hbreak *leaf
set $call = 0
while $call < $calls
  continue
  set $start = *(unsigned *) 0xe0001004
  thbreak *($lr & ~1)
  continue
  print *(unsigned *) 0xe0001004 - $start
  set $call = $call + 1
end
delete
stamp plain
cyc-measure leaf $calls
stamp ours
printf "count %d\n", $cyc_count
EOF2
cyccnt-sim "$ELF" -- gdb-multiarch -nx -batch "$ELF" -x "$TOP/gdb-scripts/cyccnt.gdb" -ex "set \$calls = $GDB_CALLS" \
	-ex 'set remotetimeout 60' \
	-ex "target extended-remote | openocd -c 'gdb_port pipe; tcl_port disabled; telnet_port disabled' -f '$CFG' 2>/dev/null" \
	-x race.gdb >log 2>&1
read -r plain ours < <(awk '{ at[$1] = $2 }
	END { print at["count"] / (at["plain"] - at["start"]), at["count"] / (at["ours"] - at["plain"]) }' log)
figure "cyc-measure in gdb" "$ours" calls/s
target "  against a plain gdb loop" "$(calc "$ours / $plain")" times '>=' 1
