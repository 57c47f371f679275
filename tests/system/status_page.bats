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
	for width in 360 1100 0; do
		window_width $width
		assert_nothing_clipped
	done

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

@test "status page: keeps its controls, gets over a time-out, and reaches the history of a replaced image" {
	# The page's clock jumps ahead, so that no test waits for it. What it saves is kept in window.saved.
	local rig='(() => {
		const [now, blobUrl, realFetch] = [performance.now.bind(performance), URL.createObjectURL, fetch];
		window.skipped = 0;
		performance.now = () => now() + skipped;
		URL.createObjectURL = blob => (blob.text().then(text => window.saved = text), blobUrl(blob));
		HTMLAnchorElement.prototype.click = () => {};
		window.fetch = (url, options) => {
			if (!window.stalls || !url.includes("/result"))
				return realFetch(url, options);
			[stalls, skipped] = [false, skipped + PATIENCE_MS];
			return Promise.reject(new DOMException("signal timed out", "TimeoutError"));
		};
	})()'
	rack "$DEMO"
	serve -e "$DEMO" --rate 4000 --budget 'Reset_Handler:max<=100'
	wait_until holds /api/v1/boards/default/result '.functions | length > 2'
	sim 0 load "$CASES"
	get /api/v1/boards/default/elf -T "$CASES"
	wait_until holds /api/v1/boards/default/result ".image.hash == \"$(hash_of "$CASES")\" and .samples > 0"
	visit "$url/"
	wait_until shows .history "Top functions"
	assert_contains "$(texts '#summary')" "1 budget not being checked"
	assert_contains "$(texts .notice)" "Reset_Handler: its budget is not being checked"
	assert_lacks "$(texts .history)" crc32

	evaluate "$rig" empty
	evaluate 'all(".save")[0].focus()' empty
	evaluate '(stalls = true, skipped += LONGEST_REST_MS, refreshBoards())' empty
	wait_until shows .history "signal timed out"
	evaluate '(skipped += HISTORY_EVERY_MS, refreshBoards())' empty
	assert_equal "$(evaluate 'page.fetchingHistory || !all(".history .notice").length')" true
	wait_until shows .history "Top functions"
	assert_equal "$(focused)" "Save the full report"

	click ".images [value='$(hash_of "$DEMO")']"
	wait_until shows .history crc32
	window_width 360
	assert_nothing_clipped
	window_width 0
	assert_readable
	click '#theme'
	assert_readable
	assert_sound_page

	evaluate 'all(".save")[0].focus()' empty
	press Enter
	has_saved() { evaluate 'window.saved ?? ""' >saved.html && grep -q '</html>' saved.html; }
	wait_until has_saved
	stop
	visit saved.html
	assert_equal "$(texts h1)" "Board default"
	[[ $(texts 'h1 + p') =~ ^demo.elf.*UTC\ to\ .*UTC$ ]]
	assert_contains "$(texts '#budgets tbody tr')" "unmeasured|Reset_Handler:max<=100"
}
