#!/usr/bin/env bats
# cyccnt.gdb through gdb servers other than OpenOCD.
# shellcheck disable=SC2016,SC2154 # an inner shell's and gdb's variables; those that run sets
load helpers
load sim
load scripts

NEEDS=$FIRMWARE/needs.elf

# through READY SERVER [SIM_OPTION...]: times a handler, with no program on gdb's PATH. The server logs READY
# when it listens. It has a network of its own, since st-util listens on every address.
through() {
	unshare -rn true || skip "a user cannot make a network namespace here"
	cat >session.sh <<-'END'
		ip link set lo up
		$2 >log 2>&1 &
		until grep "$1" log >/dev/null; do
			kill -0 $! || exit
			sleep 0.02
		done
		env PATH= SHELL=/bin/false "$(command -v gdb-multiarch)" -nx -batch "$3" -x "$4" -ex 'set remotetimeout 60' \
			-ex 'target extended-remote 127.0.0.1:4242' -ex 'cyc-timeout 100' -ex 'cyc-measure EXTI0_IRQHandler' \
			-ex 'printf "figure %d at 0x%08x.\n", $cyc_max, $pc' -ex disconnect
		kill -KILL $! 2>/dev/null
		wait
	END
	run -0 unshare -rn cyccnt-sim --truth truth.json --clock 4MHz "${@:3}" "$NEEDS" -- \
		bash session.sh "$1" "$2" "$NEEDS" "$GDB_SCRIPT"
	assert_contains "$output" "$(true_calls EXTI0_IRQHandler | jq -r 'last | "\(.cycles) \(.to)"' | xargs printf 'figure %d at 0x%08x.')"
	assert_truth '.faults == 0 and (.state | .breakpoints == 0 and .watchpoints == 0 and (.masked | not))'
}

@test "through st-util" {
	through Listening "st-util -p 4242" --probe stlink
}

@test "through pyOCD" {
	[[ $(pyocd --version 2>/dev/null) == 0.[3-9][0-9].* ]] || skip "pyOCD 0.30 or later is not installed"
	through "GDB server" "pyocd gdbserver --no-config -t cortex_m -p 4242"
}
