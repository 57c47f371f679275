/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/session.h"

static int set_time(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_duration(text, &((struct cyc_request *)settings)->duration_ns, err);
}

static int set_rate(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_parse_frequency(text, &((struct cyc_request *)settings)->sample.rate_hz, err);
}

CYC_TEXT_OPTION(struct cyc_request, task_var)

CYC_SWITCH_AT(struct cyc_request, tasks, sample.tasks)
CYC_SWITCH_AT(struct cyc_request, stacks, sample.stacks)
CYC_SWITCH(struct cyc_request, no_halt)

const struct cyc_option cyc_sample_options[] = {
	{ "time", 't', "DURATION", "how long (until Ctrl-C)", set_time },
	{ "rate", 0, "HZ", "samples a second (the link's limit)", set_rate },
	{ "tasks", 0, NULL, "load by RTOS task too", set_tasks },
	{ "task-var", 0, "EXPR", "like --tasks, for a kernel with this current-task variable", set_task_var },
	{ "stacks", 0, NULL, "record call stacks too; this halts the core briefly", set_stacks },
	{ "method", 0, "halt", "halt even with --swo, or with live PWM outputs", cyc_session_set_method },
	{ "no-halt", 0, NULL, "refuse any option that would halt the core", set_no_halt },
	{ 0 },
};

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_session session = { .request = cyc_request_make(CYC_JOB_SAMPLE) };
	struct cyc_operands operands;
	int status = cyc_session_parse(&session, command, cyc_sample_options, argc, argv, &operands, err);

	if (!status)
		status = cyc_session_run(&session, err);
	cyc_session_release(&session);
	return status;
}

const struct cyc_command cyc_command_sample = {
	.name = "sample",
	.operands = "",
	.summary = "profile the running firmware without halting it",
	.details = "Reads the program counter as often as the probe allows, and shows each function's\n"
		   "share of the time.\n\n"
		   "  cyccnt sample -e firmware.elf -t 5s",
	.run = run,
};
