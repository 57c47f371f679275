# Shared by the simulator's own tests, which use stock OpenOCD and gdb and nothing of cyccnt's.
# shellcheck disable=SC2016 # $ belongs to an inner shell
load helpers

export COUNTED=$FIRMWARE/counted.elf

# address ELF SYMBOL
address() {
	arm-none-eabi-nm "$1" | awk -v name="$2" '$3 == name { print "0x" $1 }'
}

# What the scripts below have besides OpenOCD's own commands.
write_openocd_config() {
	cat >virtual.cfg <<-END
		source [find interface/${INTERFACE:-cmsis-dap}.cfg]
		gdb_port disabled; tcl_port disabled; telnet_port disabled
		transport select swd
		source [find mem_helper.tcl]
		proc control {verb} { exec cyccnt-sim --control \$verb }
		proc run_for {cycles} { control "wait cycles +\$cycles" }
		proc show {args} { echo "= [lmap value \$args { format %x \$value }]" }
		proc pc {} { dict get [get_reg pc] pc }
	END
	if [[ -n ${TARGET:-} ]]; then
		echo "source [find target/$TARGET.cfg]"
	else
		echo "swd newdap chip cpu -enable; dap create chip.dap -chain-position chip.cpu ${DAP_FLAGS:-}"
		echo "target create chip.cpu ${TARGET_TYPE:-cortex_m} -dap chip.dap -ap-num ${AP:-0}"
	fi >>virtual.cfg
	echo "adapter speed 4000; ${CONFIG:-}" >>virtual.cfg
}

# openocd_on SCRIPT SIMULATOR_ARGUMENTS...: runs the script. What it shows is in $shown, the rest in $output.
openocd_on() {
	write_openocd_config
	run_checked cyccnt-sim --truth truth.json "${@:2}" -- sh -c \
		'LD_PRELOAD=$LD_PRELOAD:libhidapi-libusb.so.0 exec openocd -f virtual.cfg -c init -c "$0" -c shutdown' "$1"
	# shellcheck disable=SC2034,SC2154 # for the tests; from bats
	shown=$(sed -n 's/^= //p' <<<"$output" | paste -s -d ' ')
}

# bare_on SCRIPT SIMULATOR_ARGUMENTS...: the same through a bare memory port, so that OpenOCD leaves the core alone.
bare_on() {
	TARGET_TYPE=mem_ap openocd_on "$@"
}

# assert_shown TEXT
assert_shown() {
	# shellcheck disable=SC2154 # from bats
	[[ $shown == "$1" ]] || fail "expected: $1" "   shown: $shown" "$output"
}

# assert_truth FILTER: true of the first board.
assert_truth() {
	assert_json truth.json ".boards[0] | $1"
}

# truth_of SIMULATOR_ARGUMENTS...: lets the firmware run 30 ms with no debugger.
truth_of() {
	cyccnt-sim --truth truth.json "$@" -- cyccnt-sim --control 'wait cycles 480000'
}
