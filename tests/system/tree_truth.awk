# The true tree of each call, from the instructions that the simulator ran and from addr2line.
# The first input is that of `addr2line -a -f -i`. The second has a line for each instruction:
# its address, its size, the stack pointer, its cycles, 1 if it is a call, and the address of its function; "end" ends a call.
# It prints "TOTAL DEPTH CYCLES SELF CALLS" for each node, with "-" for the calls of an inlined one.
FNR == NR {
	if (/^0x/) {
		address = $0
		line = levels[address] = 0
	} else if (line++ % 2 == 0) {
		names[address, levels[address]++] = $0
	}
	next
}

function push(parent, back, stack) {
	top++
	paths[top] = parent SUBSEP $6
	functions[top] = $6
	backs[top] = back
	stacks[top] = stack
	calls[paths[top]]++
}

$1 == "end" {
	for (path in cycles)
		print cycles[paths[1]], gsub(SUBSEP, SUBSEP, path) - 1, cycles[path], selves[path] + 0, path in calls ? calls[path] : "-"
	split("", cycles)
	split("", selves)
	split("", calls)
	top = 0
	next
}

{
	while (top > 1 && backs[top] == $1 && stacks[top] == $3)
		top--
	if (!top) {
		push("", 0, 0)
	} else if (was_call && $1 != following && ($1 == $6 || $6 != functions[top])) {
		push(here, following, last_sp)
	} else if ($6 != functions[top]) {
		for (outer = top; outer && ($1 == $6 || functions[outer] != $6); outer--)
			continue
		if (outer)
			top = outer
		else
			push(here, backs[top], stacks[top])
	}
	here = paths[top]
	address = sprintf("0x%x", $1)
	for (level = levels[address] - 2; level >= 0; level--)
		here = here SUBSEP names[address, level]
	selves[here] += $4
	for (path = here; path != ""; sub(SUBSEP "[^" SUBSEP "]*$", "", path))
		cycles[path] += $4
	was_call = $5
	following = $1 + $2
	last_sp = $3
}
