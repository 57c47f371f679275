#!/usr/bin/env bats
# The daemon among Prometheus, pprof and systemd.
# shellcheck disable=SC2016,SC2154 # jq's variables; those that run and the helpers set
load helpers
load daemon

# quickstart unpacks Debian's Prometheus here, since installing it would start a service.
PATH=$PATH:$TOP/build/tools/usr/bin

# promql QUERY FILTER
promql() {
	curl -s --noproxy '*' "$prometheus/api/v1/query" --data-urlencode "query=$1" >promql.json &&
		json_holds promql.json ".data.result | $2"
}

@test "Prometheus scrapes two daemons with the shipped files, and raises their alerts" {
	rack "$CASES" "$DEMO"
	echo token-0123456789abcdef >token
	start cyccntd --listen 127.0.0.1:0 --data-dir two --usb-path 1-2 -e "$DEMO" --token-file token
	second=${url#http://}
	serve --usb-path 1-1 -e "$CASES" --allow-halt --method halt --budget 'fixed:max<=1'
	cp "$TOP/data/cyccnt-alerts.yml" .
	sed -e "s|\"127.0.0.1:9763\"|\"${url#http://}\", \"$second\"|; s/15s/250ms/" \
		-e 's|# authorization|authorization|; s|#   credentials_file: .*|  credentials_file: token|' \
		"$TOP/data/prometheus.yml" >prometheus.yml
	promtool check config "$TOP/data/prometheus.yml"
	promtool check rules --lint-fatal cyccnt-alerts.yml
	background prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb \
		--web.listen-address=127.0.0.1:0 2>prometheus.log
	wait_until grep -q 'Listening on' prometheus.log
	prometheus=http://$(sed -n 's/.*"Listening on" address=//p' prometheus.log)

	wait_until promql 'cyccnt_board_up == 1' 'length == 2'
	wait_until promql 'rate(cyccnt_cycles_total[1m]) > 0' 'length == 2'
	promql 'cyccnt_function_samples_total{function="crc32"}' ".[0].metric.instance == \"$second\""
	wait_until board_is default '.timings[0].count > 0'
	assert_truth 0 '.calls | length > 0'
	wait_until promql 'cyccnt_call_cycles_sum / cyccnt_call_cycles_count' \
		"(.[0].value[1] // 0 | tonumber) >= $(jq '[.calls[].cycles] | min' truth.json)"
	promql 'histogram_quantile(0.5, cyccnt_call_cycles_bucket)' \
		".[0].value[1] | tonumber <= 2 * $(jq '[.calls[].cycles] | max' truth.json)"
	get /metrics >metrics.txt
	run -0 promtool check metrics <metrics.txt
	assert_empty "$output"

	sim 1 reset
	wait_until promql 'ALERTS{alertname="CyccntUnexpectedReset"}' ".[0].metric.instance == \"$second\""
	wait_until promql 'ALERTS{alertname="CyccntCallOverBudget"}' '.[0].metric.function == "fixed"'
	sim 1 unplug
	wait_until promql 'ALERTS{alertname="CyccntBoardDown"}' 'length == 1'
	background cyccnt lend --remote "$url" -- sleep 100
	background cyccnt lend --remote "$second" --token-file token -- sleep 100
	wait_until promql 'cyccnt_board_lent == 1' 'length == 2'
	wait_until promql 'ALERTS' 'length == 0'
}

@test "a pprof scrape reads the running sampler, and blocks no job" {
	rack "$DEMO"
	serve -e "$DEMO" --rate 4000
	samples_on default
	background curl -s --noproxy '*' -o /dev/null "$url/debug/pprof/profile?board=default&seconds=600"
	cyccnt info --remote "$url"
	get '/debug/pprof/profile?board=default&seconds=1' -o profile.pb.gz
	kill -0 "$pid"
	gunzip <profile.pb.gz | grep -a crc32 >/dev/null
	assert_equal "$(metric 'cyccnt_jobs_total{board="default"}')" 1
	if command -v go >/dev/null; then
		assert_contains "$(go tool pprof -top profile.pb.gz)" crc32
	fi
	sim 0 unplug
	wait_until board_is default '.state == "down"'
	assert_equal "$(code '/debug/pprof/profile?seconds=1')" 503
	stop
}

@test "systemd hears of readiness, the watchdog and the end" {
	rack "$DEMO"
	background socat -u UNIX-RECV:notify.socket CREATE:notify.txt
	wait_until test -S notify.socket
	start env NOTIFY_SOCKET="$PWD/notify.socket" WATCHDOG_USEC=100000 cyccntd --listen 127.0.0.1:0 --data-dir data -e "$DEMO"
	wait_until grep -q 'READY=1WATCHDOG=1WATCHDOG=1' notify.txt
	stop
	wait_until grep -q 'STOPPING=1$' notify.txt
}

@test "the unit is sound and confined, and the example configuration passes" {
	sed "s|/srv/firmware/motor.elf|$DEMO|" "$TOP/data/cyccntd.conf" >example.conf
	cyccntd -c example.conf --check >once.conf
	diff once.conf <(cyccntd -c once.conf --check)
	run -2 cyccntd -c "$TOP/data/cyccntd.conf" --check
	assert_contains "$output" "cyccntd.conf:12: board motor:"
	command -v systemd-analyze >/dev/null || skip "systemd-analyze is not installed"
	sed "s|^ExecStart=[^ ]*|ExecStart=\"$BUILD/cyccntd\"|" "$BUILD/data/cyccntd.service" >cyccntd.service
	run -0 systemd-analyze verify --man=no ./cyccntd.service
	assert_lacks "$output" cyccntd.service
	systemd-analyze security --offline=yes --threshold=20 ./cyccntd.service
}

@test "a budget that is not being checked shows in the status, the metrics, the alerts and saved reports" {
	rack "$DEMO"
	serve -e "$DEMO" --allow-halt --method halt --budget 'crc32:max<=1,000,000' --budget 'Reset_Handler:max<=1ms'
	wait_until board_is default '.timings | map(.budget_checked) == [true, false]'
	assert_equal "$(metric 'cyccnt_budget_checked{board="default",function="crc32"}')" 1
	assert_equal "$(metric 'cyccnt_budget_checked{board="default",function="Reset_Handler"}')" 0
	assert_contains "$(cyccnt boards --remote "$url")" "Reset_Handler's budget is not being checked: no call"
	wait_until holds /api/v1/boards/default/result '.board == "default" and .ended >= .started and
		(.budgets | map([.budget, .verdict])) == [["crc32:max<=1,000,000", "ok"], ["Reset_Handler:max<=1ms", "unmeasured"]]'
	get '/api/v1/boards/default/result?format=cyc' >saved.cyc
	assert_contains "$(cyccnt report saved.cyc)" "the budget Reset_Handler:max<=1ms is unmeasured"
	sim 0 unplug
	wait_until holds /api/v1/boards/default/result '.budgets[0] | .verdict == "undecided" and (.finding | test("not being checked"))'
	stop

	cat >alerts.yml <<-END
		rule_files: ["$TOP/data/cyccnt-alerts.yml"]
		tests:
		  - input_series:
		      - {series: 'cyccnt_budget_checked{instance="lab",board="a",function="kept"}', values: 1x10}
		      - {series: 'cyccnt_budget_checked{instance="lab",board="a",function="f"}', values: 0x10}
		      - {series: 'cyccnt_budget_checked{instance="lab",board="lent",function="f"}', values: 0x10}
		      - {series: 'cyccnt_board_lent{instance="lab",board="lent"}', values: 1x10}
		    interval: 1m
		    promql_expr_test:
		      - expr: count by (board, function) (ALERTS{alertname="CyccntBudgetUnchecked", alertstate="firing"})
		        eval_time: 8m
		        exp_samples: [{labels: '{board="a",function="f"}', value: 1}]
	END
	promtool test rules alerts.yml
}
