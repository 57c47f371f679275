#!/usr/bin/env bats
# What docs/security.md promises, as far as no other file tests it.
# shellcheck disable=SC2154 # those that run and the helpers set
load helpers
load daemon

BOARD=/api/v1/boards/default

need_another_user() {
	setpriv --reuid nobody --regid nogroup --clear-groups true 2>/dev/null || skip "only root can act as another user"
}

# other PATH [CURL_OPTION...]: prints the HTTP status that the user nobody gets.
other() {
	setpriv --reuid nobody --regid nogroup --clear-groups env -i PATH=/usr/bin:/bin \
		curl -q -s --noproxy '*' -o /dev/null -w '%{http_code}' "${@:2}" "$url$1"
}

@test "each line of the security page names a test that exists" {
	grep -E '^- ' "$TOP/docs/security.md" >lines.txt
	while IFS= read -r line; do
		[[ $line =~ \<!--\ ([a-z_]+):\ (.*)\ --\>$ ]] || fail "no test is named in: $line"
		grep -qF "@test \"${BASH_REMATCH[2]}" "$TOP/tests/system/${BASH_REMATCH[1]}.bats" || fail "no such test: $line"
	done <lines.txt
}

@test "another user gets the page, the health check and the metrics, and nothing else" {
	need_another_user
	rack "$DEMO"
	serve -e "$DEMO"
	assert_equal "$(other /) $(other /healthz) $(other /metrics)" "200 200 200"
	for path in /api/v1/boards $BOARD "$BOARD/result?format=cyc" $BOARD/images /debug/pprof/profile /api/v1/boards/none; do
		assert_equal "$path $(other "$path")" "$path 403"
	done
	assert_equal "$(other $BOARD/lease -d '') $(other $BOARD/lease -X DELETE) $(other $BOARD/jobs -d '{"kind": "info"}')" "403 403 403"
	assert_equal "$(other $BOARD/elf -X PUT --data-binary @- <"$DEMO")" 403
	[[ ! -e data/default.uploaded.elf ]]
	cyccnt info --remote "$url"
	stop
}

@test "the group that the configuration names needs no token, and SIGHUP changes it" {
	need_another_user
	reloads=0
	settle() {
		configure <<<"$1"$'\n[board default]\nusb_path = 9-9'
		kill -HUP "$daemon"
		reloads=$((reloads + 1))
		wait_until has_reloaded
	}
	has_reloaded() { (($(times_logged reloaded) == reloads)); }
	echo a-token-for-this-test-only >token
	rack "$DEMO"
	configure <<<$'group = root\n[board default]\nusb_path = 9-9'
	start cyccntd -c lab.conf
	assert_equal "$(other $BOARD)" 403
	settle 'group = nogroup'
	assert_equal "$(other $BOARD)" 200
	settle $'group = nogroup\ntoken_file = token'
	assert_equal "$(other $BOARD) $(other $BOARD -H 'Host: lab.example') $(code $BOARD)" "200 401 401"
	settle 'token_file = token'
	assert_equal "$(other $BOARD) $(other /metrics) $(other $BOARD -H "Authorization: Bearer $(<token)")" "401 401 200"
	stop
	run -2 cyccntd --check -e "$DEMO" --group no-such-group
	assert_contains "$output" "this host has no group 'no-such-group'"
}

@test "SIGHUP reads --token-file again, and a bad file keeps the old token" {
	with() { code $BOARD -H "Authorization: Bearer $1-token-0123456789"; }
	echo old-token-0123456789 >token
	rack "$DEMO"
	serve -e "$DEMO" --token-file token
	echo new-token-0123456789 >token
	kill -HUP "$daemon"
	wait_until logged reloaded
	assert_equal "$(with old) $(with new)" "401 200"
	: >token
	kill -HUP "$daemon"
	wait_until logged "the old token stays"
	assert_equal "$(with new) $(code $BOARD)" "200 401"
	stop
}

@test "the daemon's files are private, and the data of version 1 opens whole" {
	umask 022
	mkdir data
	install -m 644 "$TOP/tests/recordings/version-1.cyc" data/default.cyc
	cyccnt report data/default.cyc --format json | jq 'del(.label)' >before.json
	rack "$DEMO"
	serve -e "$DEMO" --retention 30000d
	get $BOARD/elf -T "$DEMO"
	samples_on default
	assert_equal "$(stat -c %a data/* | sort -u)" 600
	get "$BOARD/result?since=1690000000&until=1710000000" >after.json
	stop
	figures='[.samples, .functions, .tasks, .callers, .image, (.timings[], .irqs[0].period | [.count, .min, .mean, .max, .dropped])]'
	assert_json before.json '.samples == 2000'
	assert_equal "$(jq -c "$figures" after.json)" "$(jq -c "$figures" before.json)"
}

@test "the daemon refuses an image by what it unpacks to" {
	printf 'ZLIB\0\0\0\0\4\0\0\0....' >section.bin
	arm-none-eabi-objcopy --add-section .zdebug_macro=section.bin "$DEMO" packed.elf
	# A line table in which every byte is a row.
	{ printf '\0\0\x40\0\2\0\7\0\0\0\2\1\0\1\1\0\0' && head -c 2200000 /dev/zero | tr '\0' '\1'; } >section.bin
	arm-none-eabi-objcopy --update-section .debug_line=section.bin "$DEMO" lines.elf
	arm-none-eabi-objcopy --compress-debug-sections lines.elf
	(($(stat -c %s lines.elf) < 200000))
	rack "$DEMO"
	serve -e "$DEMO"
	assert_equal "$(code $BOARD/elf -T packed.elf)" 400
	assert_contains "$(<body.txt)" "unpack to more than the limit of 64 MiB"
	run -2 cyccnt sample --remote "$url" -e lines.elf -t 10ms
	assert_contains "$output" "rows of line tables; leave it out with strip --strip-debug"
	arm-none-eabi-strip --strip-debug lines.elf
	get $BOARD/elf -T lines.elf
	wait_until board_is default ".image.hash == \"$(hash_of lines.elf)\""
	stop
}
