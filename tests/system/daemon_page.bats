#!/usr/bin/env bats
# The status page in a browser, served by the daemon itself.
# shellcheck disable=SC2154 # those that the helpers set
load helpers
load daemon
load browser

setup_file() {
	browser_start
}

teardown_file() {
	browser_stop
}

@test "the page asks for the token, then shows states, load, top functions and timings" {
	rack "$DEMO" "$DEMO"
	echo token-0123456789abcdef >token
	configure <<-EOF
		token_file = token
		[board motor]
		usb_path = 1-1
		elf = $DEMO
		measure = control_step
		method = halt
		allow_halt = yes
		[board radio]
		usb_path = 1-2
	EOF
	start cyccntd -c lab.conf
	wait_until get /api/v1/boards/motor/result -H "Authorization: Bearer $(<token)" -o /dev/null
	visit "$url/"
	wait_until shows '#summary' "needs its token"
	type_into '#token' "$(<token)"
	click 'form button'
	wait_until shows '[data-board=motor] .timing' control_step
	shows '[data-board=motor] .shares' crc32
	assert_equal "$(evaluate 'all("[data-board=motor] svg").length > 0')" true
	sim 1 unplug
	wait_until shows '#summary' "down: radio"
	assert_sound_figures
	assert_lacks "$(browser_errors)" "Content Security Policy"
	[[ -z ${CYC_SCREENSHOT:-} ]] || curl -s --noproxy '*' "$DRIVER/screenshot" | jq -r .value | base64 -d >"$CYC_SCREENSHOT"
}
