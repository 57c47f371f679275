#!/usr/bin/env bats
# The daemon's status page, as Chromium shows it.
# shellcheck disable=SC2154 # set by the helpers
load helpers
load daemon
load browser

setup_file() {
	browser_start
}

teardown_file() {
	browser_stop
}

# bats test_tags=realtime
@test "status page: shows each board's state, load, functions and timings, and follows changes by itself" {
	local odd='</script><hr>operator<<'
	arm-none-eabi-objcopy --redefine-sym "crc32=$odd" "$DEMO" '<hr>.elf'
	rack "$DEMO"
	configure <<-EOF
		[board motor]
		probe = cmsis-dap:SIM0001
		elf = <hr>.elf
		rate = 4000
		measure = pid_step
		method = halt
		allow_halt = yes
		[board absent]
		probe = cmsis-dap:NONE
	EOF
	start cyccntd -c lab.conf
	wait_until holds /api/v1/boards/motor/result '.samples > 4000 and .timings[0].count > 0'
	visit "$url/"
	wait_until shows '[data-board=motor] .history' "Top functions"
	wait_until shows '[data-board=motor] h3 + .badge' sampling
	assert_equal "$(texts '[data-board=motor] .shares .name' | sed -n 1p)" "$odd"
	assert_contains "$(texts '[data-board=motor]')" "<hr>.elf"
	assert_equal "$(evaluate 'all("hr").length')" 0
	assert_contains "$(texts '.timing')" pid_step
	[[ $(texts '.timing tr.strong') =~ ^cycles(\|~?[0-9,.]+){6}$ ]]
	assert_equal "$(evaluate 'all("path.running")[0].getBBox().height > 0')" true
	[[ $(texts '[data-board=motor] figcaption') =~ ([0-9.]+)%\ on\ average ]]
	assert_truth 0 ".sampled | (100 - 100 * .sleep_cycles / .cycles - ${BASH_REMATCH[1]} | fabs) < 15"
	assert_contains "$(texts '[data-board=absent]')" "$(get /api/v1/boards/absent | jq -r .error | tr -s ' \n' ' ' | cut -c 1-40)"
	wait_until shows '[data-board=absent] .history' "Nothing is stored"
	assert_empty "$(browser_errors | grep -v 'absent/result.* 404')"
	assert_sound_figures

	sim 0 unplug
	wait_until shows '#summary' "down: motor, absent"
	sim 0 plug
	wait_until shows '[data-board=motor]' "Last error"
	stop
	wait_until shows '#trouble' "does not answer"
}

@test "status page: asks for the token, refuses a wrong one, and keeps the right one out of the address" {
	echo a-token-for-this-test-only >token
	rack "$DEMO"
	serve -e "$DEMO" --token-file token
	wait_until get /api/v1/boards/default/result -H "Authorization: Bearer $(<token)" -o /dev/null
	visit "$url/"
	wait_until shows '#summary' "needs its token"
	type_into '#token' wrong
	click 'form button'
	wait_until shows '#trouble' "The token is wrong"
	assert_empty "$(texts '#boards')"
	type_into '#token' "$(<token)"
	click 'form button'
	wait_until shows '.history' "Top functions"
	assert_equal "$(evaluate location.href)" "$url/"
	visit "$url/"
	wait_until shows '.history' "Top functions"
	assert_sound_page
	stop
}
