# Headless Chromium, driven through ChromeDriver on loopback. One browser serves all tests of a file: call
# browser_start in setup_file() and browser_stop in teardown_file().

browser_start() {
	local folder=$BATS_FILE_TMPDIR/browser port session
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --no-proxy-server --disable-dev-shm-usage
		'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' '--window-size=1280,900' "--user-data-dir=$folder/profile")
	((EUID != 0)) || flags+=(--no-sandbox)
	mkdir -p "$folder"
	HOME=$folder chromedriver --port=0 >"$folder/log" 2>&1 3>&- &
	export DRIVER_PID=$!
	until port=$(sed -n 's/.*started successfully on port \([0-9]*\).*/\1/p' "$folder/log") && [[ $port ]]; do
		kill -0 "$DRIVER_PID" || fail "chromedriver did not start: $(<"$folder/log")" || return
		sleep 0.02
	done
	export DRIVER=http://127.0.0.1:$port/session
	session=$(driver '' "$(printf '%s\n' "${flags[@]}" | jq -nR --arg binary "$(command -v chromium)" '{capabilities: {alwaysMatch:
		{"goog:chromeOptions": {$binary, args: [inputs]}, "goog:loggingPrefs": {browser: "SEVERE"}}}}')")
	DRIVER+=/$(jq -r .sessionId <<<"$session")
}

browser_stop() {
	curl -s --noproxy '*' -X DELETE "$DRIVER" >/dev/null
	kill "$DRIVER_PID"
}

# driver PATH JSON: prints the value of the answer.
driver() {
	curl -sS --noproxy '*' -H 'Content-Type: application/json' -d "$2" "$DRIVER$1" |
		jq -c '.value | if type == "object" and has("error") then .message | halt_error else . end'
}

# visit FILE|URL: also forgets the errors of earlier pages.
visit() {
	local url=$1
	[[ $url == http:* ]] || url=file://$(realpath "$url")
	driver /url '{"url": "about:blank"}' >/dev/null
	browser_errors >/dev/null
	driver /url "$(jq -n --arg url "$url" '{$url}')" >/dev/null
}

# evaluate EXPRESSION: prints it as JSON. all(SELECTOR) gives the elements that match.
evaluate() {
	driver /execute/sync "$(jq -n --arg code "$1" \
		'{script: "const all = css => [...document.querySelectorAll(css)]; return \($code)", args: []}')"
}

# texts SELECTOR: what a reader sees of each match, one a line, with '|' between cells.
texts() {
	evaluate "all($(jq -n --arg css "$1" '$css')).map(e => e.innerText ?? e.textContent)" |
		jq -r '.[] | gsub("\u00a0"; " ") | gsub("[\t\n]+"; "|")'
}

# tips SELECTOR: the same for their tooltips.
tips() {
	evaluate "all('$1').map(e => e.dataset.tip)" | jq -r '.[] | gsub("\u00a0"; " ") | gsub("\n"; "|")'
}

# shows SELECTOR TEXT: for wait_until.
shows() {
	[[ $(texts "$1") == *"$2"* ]]
}

element() {
	driver /element "$(jq -n --arg value "$1" '{using: "css selector", $value}')" | jq -re '.[]'
}

# click SELECTOR
click() {
	driver "/element/$(element "$1")/click" '{}' >/dev/null
}

# type_into SELECTOR TEXT
type_into() {
	driver "/element/$(element "$1")/value" "$(jq -n --arg text "$2" '{$text}')" >/dev/null
}

# prefer light|dark: the system's theme.
prefer() {
	driver /goog/cdp/execute '{"cmd": "Emulation.setEmulatedMedia",
		"params": {"features": [{"name": "prefers-color-scheme", "value": "'"$1"'"}]}}' >/dev/null
}

# Exceptions, failed loads and breaches of the page's policy since the last call.
browser_errors() {
	driver /se/log '{"type": "browser"}' | jq -r '.[].message'
}

# No error, and no figure that went wrong on its way into a text or a coordinate.
assert_sound_page() {
	assert_equal "$(browser_errors)" ""
	assert_equal "$(evaluate 'all("main")[0].innerHTML.match(/.{0,60}(NaN|undefined|Infinity|\[object).{0,20}/)')" null
}
