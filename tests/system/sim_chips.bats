#!/usr/bin/env bats
# The peripherals of the simulator's chips.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154 # $ is for Tcl or an inner shell; helpers set $shown and $output
load sim_helpers

@test "TIM1 needs its clock, and then counts and holds its output settings" {
	outputs='mww 0x40010044 0x8000; mww 0x40010020 5; mww 0x40010000 1; show [mrw 0x40010044] [mrw 0x40010020]'
	moves='set before [mrw 0x40010024]; show [expr {[mrw 0x40010024] != $before}]'
	bare_on "$outputs; $moves; mww 0x40023844 1; $outputs; mww 0x40010028 100; $moves
		mww 0xe000edf0 0xa05f0003; $moves; mww 0xe004200c 1; $moves" "$COUNTED"
	assert_shown '0 0 0 8000 5 1 1 0'
}
