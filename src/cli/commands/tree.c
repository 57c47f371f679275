/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/session.h"

static int set_depth(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_integer(text, 1, CYC_TREE_MAX_DEPTH,
				 &((struct cyc_request *)settings)->measure.depth, err);
}

static int set_max_stops(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_integer(text, 1, CYC_MAX_TREE_STOPS,
				 &((struct cyc_request *)settings)->measure.max_stops, err);
}

CYC_SWITCH(struct cyc_request, no_halt)
CYC_SWITCH(struct cyc_request, reset)
CYC_SWITCH(struct cyc_request, wait_reset)

static const struct cyc_option options[] = {
	{ "count", 'n', "COUNT", "calls to follow (100)", cyc_session_set_count },
	{ "depth", 0, "N", "levels of callees to show (all)", set_depth },
	{ "max-stops", 0, "N", "fold a function that needs more stops in one call (5000)", set_max_stops },
	{ "no-halt", 0, NULL, "never halt the core; sample a handler", set_no_halt },
	{ "time", 't', "DURATION", "how long to sample (4s)", cyc_session_set_duration },
	{ "method", 0, "NAME", "auto, halt or sample", cyc_session_set_method },
	{ "timeout", 0, "10s", "give up after this long without a call; 0 waits for ever",
	  cyc_session_set_timeout },
	{ "reset", 0, NULL, "reset the target and catch its boot", set_reset },
	{ "wait-reset", 0, NULL, "wait for a reset and catch the boot", set_wait_reset },
	{ 0 },
};

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_session session = { .request = cyc_request_make(CYC_JOB_MEASURE) };
	struct cyc_operands operands = { 0 };
	int status = cyc_session_parse(&session, command, options, argc, argv, &operands, err);

	session.request.measure.tree = true;
	for (size_t i = 0; i < operands.count && !status; i++)
		status = cyc_request_add(&session.request, operands.items[i], err);
	if (!status)
		status = cyc_session_run(&session, err);
	cyc_session_release(&session);
	return status;
}

const struct cyc_command cyc_command_tree = {
	.name = "tree",
	.operands = "WHAT",
	.summary = "show where the cycles of a call go, callee by callee",
	.details = "Follows each call through its callees, inlined ones too, and shows the typical\n"
		   "and the slowest call side by side. It halts the core at every callee. With\n"
		   "--no-halt, WHAT is a handler, and it gives each function's mean cycles a run.\n\n"
		   "  cyccnt tree -e firmware.elf -n 300 decode_frame\n"
		   "  cyccnt tree -e firmware.elf --no-halt TIM2_IRQHandler",
	.run = run,
};
