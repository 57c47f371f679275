# Call trees on a virtual board, and their truth. Load it after sim.

tree_on() {
	job_on tree "$@"
}

# true_nodes ELF: a line for each node of each call in truth.json; see tree_truth.awk.
# The addr2line of binutils misses some inlined functions of clang's, and misnames some of C++.
true_nodes() {
	jq -r '.boards[0].instructions[] | if . then map(tostring) | join(" ") else "end" end' truth.json >instructions
	awk '$1 != "end" && !seen[$1]++ { printf "%x\n", $1 }' instructions | llvm-addr2line -a -f -i -e "$1" >chains
	awk -f "$TOP/tests/system/tree_truth.awk" chains instructions
}

# assert_true_tree ELF: the typical and the slowest call equal the truth, node for node, and all views add up.
# The board needs --instructions.
# shellcheck disable=SC2016 # jq's variables
assert_true_tree() {
	local view total
	true_nodes "$1" >nodes.txt
	for view in typical slowest; do
		total=$(jq ".trees[0].$view.cycles" result.json)
		diff <(jq -r --arg view "$view" '.trees[0][$view] | .cycles as $total |
			def rows($depth): "\($total) \($depth) \(.cycles) \(.self) \(if .inlined then "-" else .calls end)",
				(.children[] | rows($depth + 1));
			rows(0)' result.json | sort -u) <(grep "^$total " nodes.txt | sort -u) ||
			fail "the $view call (<) is not the truth (>)" || return
	done
	assert_json result.json '.trees[0] | all(.typical, .slowest, .mean | recurse(.children[]);
		.cycles - .self - ([.children[].cycles] | add // 0) | fabs < 1e-6)'
	assert_json result.json '.trees[0].slowest.cycles == .timings[0].max'
}
