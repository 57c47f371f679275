#!/usr/bin/env bats
# Who may ask, and how much.
# shellcheck disable=SC2154 # those that run and the helpers set
load helpers
load daemon

BOARD=/api/v1/boards/default

# assert_refused CODE TEXT PATH [CURL_OPTION...]
assert_refused() {
	assert_equal "$(code "${@:3}")" "$1"
	assert_contains "$(jq -r .error body.txt)" "$2"
}

@test "any address but loopback needs a token, and a token must be one" {
	for address in 0.0.0.0:9763 '[::]:9763'; do
		run -2 cyccntd --check -e "$DEMO" --listen "$address"
		assert_contains "$output" "needs a token_file"
	done
	echo short >token
	run -2 cyccntd --check -e "$DEMO" --token-file token
	assert_contains "$output" "one token of 16"
	run -0 cyccntd --check -e "$DEMO"
	assert_contains "$output" "listen = 127.0.0.1:9763"
}

@test "with a token, only the page and the health check answer without it; SIGHUP changes it" {
	rack "$DEMO"
	printf '\xef\xbb\xbffirst-token-0123456789\r\n' >token
	configure <<<$'token_file = token\n[board default]'
	start cyccntd -c lab.conf
	assert_equal "$(code /) $(code /healthz)" "200 200"
	for path in /metrics /api/v1/boards $BOARD $BOARD/result /debug/pprof/profile /api/v1/boards/other; do
		assert_refused 401 "needs a token" "$path"
	done
	assert_refused 401 "needs a token" $BOARD/lease -X POST
	assert_refused 401 "token is wrong" /metrics -H 'Authorization: Bearer first-token-012345678'
	assert_equal "$(code /metrics -H 'Authorization: Bearer first-token-0123456789' -H 'Host: lab.example')" 200
	run -2 cyccnt boards --remote "$url"
	assert_contains "$output" CYCCNT_TOKEN
	cyccnt info --remote "$url" --token-file token
	echo second-token-0123456789 >token
	kill -HUP "$daemon"
	wait_until logged reloaded
	run -2 env CYCCNT_TOKEN=first-token-0123456789 cyccnt boards --remote "$url"
	CYCCNT_TOKEN=second-token-0123456789 cyccnt boards --remote "${url#http://}/"
	stop
}

@test "another site's page cannot drive the daemon" {
	rack "$DEMO"
	serve -e "$DEMO"
	for host in site.example localhost.site.example 127.0.0.1.site.example:9763 9763; do
		assert_refused 403 "only to localhost" /api/v1/boards -H "Host: $host"
	done
	for header in 'Origin: http://site.example' 'Origin: null' 'Origin: http://127.0.0.1:1' 'Sec-Fetch-Site: cross-site'; do
		assert_refused 403 "another site" $BOARD/jobs -H "$header" -d '{"kind": "info"}'
	done
	assert_equal "$(code /api/v1/boards -H "Origin: $url" -H 'Sec-Fetch-Site: same-origin')" 200
	assert_equal "$(code /api/v1/boards -H 'Host: localhost:1') $(code /api/v1/boards -H 'Host: [::1]:1')" "200 200"
	assert_equal "$(code / -H 'Sec-Fetch-Site: cross-site')" 200
	assert_equal "$(metric 'cyccnt_jobs_total{board="default"}')" 0
}

@test "a bad request names its fault" {
	rack "$DEMO"
	serve -e "$DEMO" --allow-halt
	assert_refused 404 "it has default" /api/v1/boards/other
	assert_refused 404 "no route" /api/v2
	assert_refused 405 "no route" $BOARD/jobs
	assert_refused 400 "unknown parameter 'snice'" "$BOARD/result?snice=1h"
	assert_refused 400 "since: 'yesterday'" "$BOARD/result?since=yesterday"
	assert_refused 400 "earlier than until" "$BOARD/result?since=1h&until=2h"
	assert_refused 400 "json" "$BOARD/result?format=xml"
	assert_refused 400 "one JSON object" $BOARD/jobs -d '{"kind": '
	assert_refused 400 'did you mean "count"' $BOARD/jobs -d '{"kind": "measure", "cuont": 1}'
	assert_refused 400 "never writes" $BOARD/jobs -d '{"kind": "irq", "trigger_write": "0x20000000=1"}'
	assert_refused 400 "opens no file" $BOARD/jobs -d '{"kind": "sample", "elf": "firmware.elf"}'
	assert_refused 400 "unknown key" $BOARD/jobs -d '{"kind": "sample", "openocd_config": "board.cfg"}'
	assert_refused 400 "ELF" $BOARD/elf -T "$TOP/COPYING"
	arm-none-eabi-objcopy --change-addresses 0x38000000 "$DEMO" moved.elf
	assert_refused 400 "device registers" $BOARD/elf -T moved.elf
	[[ ! -e data/default.uploaded.elf ]]
	get $BOARD/jobs -d '{"kind": "measure", "what": ["crc32"], "count": 2}' | tail -n 1 >last.json
	assert_json last.json '.event == "end" and .result.timings[0].count == 2'
	stop
}

@test "bodies, jobs, ranges, queues and connections are refused past their limits" {
	rack "$DEMO"
	serve -e "$DEMO"
	truncate -s 65M large.elf
	assert_refused 413 "limit of 64 MiB" $BOARD/elf -T large.elf
	assert_refused 411 "Content-Length" $BOARD/jobs -H 'Transfer-Encoding: chunked' -d '{}'
	assert_refused 400 "an hour" $BOARD/jobs -d '{"kind": "sample", "seconds": 3601}'
	assert_refused 400 "1,000,000 calls" $BOARD/jobs -d '{"kind": "measure", "what": ["crc32"], "count": 1000001}'
	assert_refused 400 "366 days" "$BOARD/result?since=367d"
	assert_refused 400 "600" "/debug/pprof/profile?seconds=601"

	for _ in {0..16}; do
		background curl -s --noproxy '*' -o /dev/null -X POST "$url$BOARD/lease"
		wait_until board_is default '.state == "lent"'
	done
	wait_until board_is default '.queued == 16'
	run -3 cyccnt info --remote "$url"
	assert_contains "$output" "16 jobs wait"

	connections=()
	for _ in {1..250}; do
		exec {fd}<>"/dev/tcp/127.0.0.1/${url##*:}"
		connections+=("$fd")
	done
	assert_refused 503 "256 connections" /healthz
	for fd in "${connections[@]}"; do exec {fd}>&-; done
	wait_until board_is default '.state == "lent"'
	stop
}
