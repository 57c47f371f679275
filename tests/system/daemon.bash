# A rack of simulated boards that outlives single commands, and daemons on free loopback ports.
# shellcheck disable=SC2034 # for the tests

CASES=$FIRMWARE/cases.elf
started=()
board_env=()

# Each try costs a curl and a jq, so trying less often is quicker.
wait_until() {
	until "$@"; do
		sleep 0.1
	done
}

# Ends what the test has left running, and fails if any of it crashed or leaked.
teardown() {
	local i status crashed=0
	for ((i = ${#started[@]} - 1; i >= 0; i--)); do
		kill "${started[i]}" 2>/dev/null || true
		status=0
		wait "${started[i]}" 2>/dev/null || status=$?
		# A sanitizer's report, SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
		[[ ! $status =~ ^(99|132|134|135|136|139)$ ]] || fail "background command $i ended with status $status" || crashed=1
	done
	[[ -n ${BATS_TEST_COMPLETED:-} && $crashed == 0 ]] || find . -name '*.log' -exec tail -n 40 {} +
	assert_no_sanitizer_report && return $crashed
}

# background COMMAND...: sets pid. The command sees the rack, and is ended with the test.
background() {
	env --default-signal=INT "${board_env[@]}" "$@" 3>&- &
	pid=$!
	started+=("$pid")
}

# rack [SIM_OPTION | ELF]...: a slow clock spares the host.
rack() {
	background cyccnt-sim --clock 1MHz "$@" -- sh -c 'env -0 >env.part && mv env.part env.txt && exec sleep infinity'
	wait_until test -e env.txt
	mapfile -d '' board_env <env.txt
}

at_rack() {
	env "${board_env[@]}" "$@"
}

# sim BOARD VERB...
sim() {
	at_rack cyccnt-sim --board "$1" --control "${*:2}"
}

# assert_truth BOARD FILTER
assert_truth() {
	sim "$1" truth | jq '.boards[0]? // .' >truth.json
	assert_json truth.json "$2"
}

has_started() {
	grep -q 'listening on' "$log" || ! kill -0 "$daemon" 2>/dev/null
}

# start COMMAND...: starts a daemon, and sets daemon (its pid), url and log.
start() {
	log=daemon-${#started[@]}.log
	: >"$log"
	background "$@" 2>>"$log"
	daemon=$pid
	wait_until has_started
	url=$(grep -o 'http://[0-9.:]*' "$log") || fail "the daemon did not start"
}

# serve OPTION...: the only probe, as board "default".
serve() {
	start cyccntd --listen 127.0.0.1:0 --data-dir data "$@"
}

# configure: standard input follows a [daemon] section in lab.conf.
configure() {
	{
		printf '[daemon]\nlisten = 127.0.0.1:0\ndata_dir = data\n'
		cat
	} >lab.conf
}

# The exit status also tells of leaks.
stop() {
	kill "$daemon"
	wait "$daemon"
}

get() {
	curl -sS --noproxy '*' --fail-with-body "${@:2}" "$url$1"
}

# code PATH [CURL_OPTION...]: prints the HTTP status, and leaves the answer in body.txt.
code() {
	curl -s --noproxy '*' -o body.txt -w '%{http_code}' "${@:2}" "$url$1"
}

# holds PATH FILTER: the answer, left in answer.json, passes the filter.
holds() {
	get "$1" >answer.json 2>/dev/null && json_holds answer.json "$2"
}

# board_is NAME FILTER
board_is() {
	holds "/api/v1/boards/$1" "$2"
}

# metric SERIES
metric() {
	get /metrics | SERIES=$1 awk '$1 == ENVIRON["SERIES"] { print $2 }'
}

# samples_on NAME: returns once the board has taken more samples.
samples_on() {
	wait_until board_is "$1" ".state == \"sampling\" and .samples > $(get "/api/v1/boards/$1" | jq .samples)"
}

logged() {
	grep -qF -- "$1" "$log"
}

times_logged() {
	grep -cF -- "$1" "$log" || true
}

hash_of() {
	sha256sum "$1" | cut -d ' ' -f 1
}
