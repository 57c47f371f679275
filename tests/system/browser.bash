# Headless Chromium, driven through ChromeDriver on loopback. One browser serves all tests of a file: call
# browser_start in setup_file() and browser_stop in teardown_file().

browser_start() {
	local folder=$BATS_FILE_TMPDIR/browser port session
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --no-proxy-server --disable-dev-shm-usage
		'--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' '--window-size=1280,900' "--user-data-dir=$folder/profile")
	# Chromium's sandbox refuses root, and needs user namespaces, which a chroot or a container may deny.
	((EUID != 0)) && unshare --user true 2>/dev/null || flags+=(--no-sandbox)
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

# driver PATH JSON [FILTER]: prints the value of the answer, through the jq filter.
driver() {
	curl -sS --noproxy '*' -H 'Content-Type: application/json' -d "$2" "$DRIVER$1" |
		jq -rc ".value | if type == \"object\" and has(\"error\") then .message | halt_error else ${3:-.} end"
}

# As a JSON string. jq would do, but takes longer to start than the browser to answer.
quoted() {
	local text=${1//\\/\\\\}
	text=${text//\"/\\\"}
	text=${text//$'\t'/ }
	printf '"%s"' "${text//$'\n'/\\n}"
}

# visit FILE|URL: also forgets the errors of earlier pages.
visit() {
	local url=$1
	[[ $url == http:* ]] || url=file://$(realpath "$url")
	browser_errors >/dev/null
	driver /url "{\"url\": $(quoted "$url")}" empty
}

# evaluate EXPRESSION [FILTER]: prints it as JSON, or bare if it is text. all(SELECTOR) gives what matches.
evaluate() {
	driver /execute/sync \
		"{\"args\": [], \"script\": $(quoted "const all = css => [...document.querySelectorAll(css)]; return $1")}" "${2:-.}"
}

# texts SELECTOR: what a reader sees of each match, one a line, with '|' between cells.
texts() {
	evaluate "all('$1').map(e => e.innerText.trim().replace(/\xa0/g, ' ').replace(/[\t\n]+/g, '|'))" '.[]'
}

# tips SELECTOR: the same for their tooltips.
tips() {
	evaluate "all('$1').map(e => e.dataset.tip.replace(/\xa0/g, ' ').replace(/\n/g, '|'))" '.[]'
}

# shows SELECTOR TEXT: for wait_until.
shows() {
	[[ $(texts "$1") == *"$2"* ]]
}

element() {
	driver /element "{\"using\": \"css selector\", \"value\": $(quoted "$1")}" '.[]'
}

# click SELECTOR
click() {
	driver "/element/$(element "$1")/click" '{}' empty
}

# type_into SELECTOR TEXT
type_into() {
	driver "/element/$(element "$1")/value" "{\"text\": $(quoted "$2")}" empty
}

# press KEY...: on the keyboard. A key is Tab, Enter, Escape, Left, Up, Right or Down.
press() {
	local -A codes=([Tab]=E004 [Enter]=E007 [Escape]=E00C [Left]=E012 [Up]=E013 [Right]=E014 [Down]=E015)
	local key actions=
	for key; do
		actions+=$(printf ',{"type": "key%s", "value": "\\u%s"}' Down "${codes[$key]}" Up "${codes[$key]}")
	done
	driver /actions "{\"actions\": [{\"type\": \"key\", \"id\": \"keys\", \"actions\": [${actions:1}]}]}" empty
}

focused() {
	evaluate document.activeElement.textContent
}

# window_width PIXELS: 0 gives the window's own.
window_width() {
	driver /goog/cdp/execute '{"cmd": "Emulation.setDeviceMetricsOverride",
		"params": {"width": '"$1"', "height": 0, "deviceScaleFactor": 1, "mobile": false}}' empty
}

# Nothing reaches past the window's edge, needs scrolling sideways, or is cut off. Frames of the flame graph may be.
assert_nothing_clipped() {
	assert_equal "$(evaluate 'all("html, body *:not(.flame *)").filter(e => e.getClientRects().length && (
		e.getBoundingClientRect().right > document.documentElement.clientWidth + 1 || e.getBoundingClientRect().left < -1 ||
		(e instanceof HTMLElement && e.scrollWidth > e.clientWidth + 3 && e.clientWidth && !e.matches("input, select"))))
		.slice(0, 5).map(e => e.outerHTML.slice(0, 150))')" '[]'
}

# All text has the contrast of 4.5 to 1 against its background that WCAG asks for.
assert_readable() {
	assert_equal "$(evaluate '(() => {
		const parts = colour => colour.match(/[\d.]+/g).map(Number);
		const light = colour => parts(colour).slice(0, 3).map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
			.reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
		const behind = e => parts(getComputedStyle(e).backgroundColor)[3] === 0 ? behind(e.parentElement) : getComputedStyle(e).backgroundColor;
		return all("nav *, main *:not(option, .narrow)").filter(e => [...e.childNodes].some(n => n.nodeType === 3 && n.data.trim()) &&
			Math.abs(Math.log(light(getComputedStyle(e).color) / light(behind(e)))) < Math.log(4.5))
			.slice(0, 5).map(e => e.outerHTML.slice(0, 150));
	})()')" '[]'
}

# prefer light|dark: the system's theme.
prefer() {
	driver /goog/cdp/execute '{"cmd": "Emulation.setEmulatedMedia",
		"params": {"features": [{"name": "prefers-color-scheme", "value": "'"$1"'"}]}}' empty
}

# Exceptions, failed loads and breaches of the page's policy since the last call.
browser_errors() {
	driver /se/log '{"type": "browser"}' '.[].message'
}

# No figure went wrong on its way into a text or a coordinate.
assert_sound_figures() {
	assert_equal "$(evaluate 'all("main")[0].innerHTML.match(/.{0,60}(NaN|undefined|Infinity|\[object).{0,20}/)')" null
}

assert_sound_page() {
	local errors
	errors=$(browser_errors)
	assert_empty "$errors"
	assert_sound_figures
}
