/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "cli/commands.h"
#include "cli/session.h"

#include <string.h>

CYC_SWITCH(struct cyc_request, no_halt)
CYC_SWITCH_AT(struct cyc_request, mask_irq, measure.mask_irq)
CYC_SWITCH_AT(struct cyc_request, with_irq, measure.with_irq)
CYC_TEXT_OPTION(struct cyc_request, task_var)
CYC_SWITCH(struct cyc_request, reset)
CYC_SWITCH(struct cyc_request, wait_reset)

static int add_record(void *settings, const char *text, struct cyc_error *err)
{
	return cyc_request_record(settings, text, err);
}

static int set_stop_over(void *settings, const char *text, struct cyc_error *err)
{
	struct cyc_measure_request *measure = &((struct cyc_request *)settings)->measure;
	const int status = cyc_budget_parse_limit(text, &measure->stop_over, &measure->stop_over_is_ns, err);

	return status || measure->stop_over ? status
					    : cyc_fail(err, CYC_INVALID, "the limit must be above 0");
}

static const struct cyc_option options[] = {
	{ "count", 'n', "COUNT", "calls to time of each (100)", cyc_session_set_count },
	{ "method", 0, "NAME", "auto, halt, poll, trace or sample", cyc_session_set_method },
	{ "no-halt", 0, NULL, "never halt the core", set_no_halt },
	{ "timeout", 0, "10s", "give up after this long without a call; 0 waits for ever",
	  cyc_session_set_timeout },
	{ "with-irq", 0, NULL, "elapsed time, with interrupts and other tasks", set_with_irq },
	{ "mask-irq", 0, NULL, "own time only: drop a call that needs an interrupt", set_mask_irq },
	{ "record", 0, "EXPR", "keep this variable or parameter with each call; repeatable", add_record },
	{ "stop-over", 0, "LIMIT", "leave the core halted after a call over LIMIT (5000, 50us)",
	  set_stop_over },
	{ "task-var", 0, "EXPR", "the current-task variable of an unknown kernel, for --by task",
	  set_task_var },
	{ "freeze", 0, "timers", "stop the chip's timers while the core is halted", cyc_session_set_freeze },
	{ "reset", 0, NULL, "reset the target, and measure from boot", set_reset },
	{ "wait-reset", 0, NULL, "wait for a reset, and measure from boot", set_wait_reset },
	{ 0 },
};

/* Shares and an interrupt's figures are for other commands, and fail as unmeasured. */
static int add_budgeted(struct cyc_request *request, const struct cyc_budget *budget, struct cyc_error *err)
{
	if (budget->statistic == CYC_STAT_SHARE || budget->names_series)
		return 0;
	for (size_t i = 0; i < request->what_count; i++)
		if (strcmp(request->what[i], budget->name) == 0)
			return 0;
	return cyc_request_add(request, budget->name, err);
}

static bool has_stopped(const struct cyc_request *request, const struct cyc_result *result)
{
	for (size_t i = 0; result && i < result->timings.count; i++) {
		const struct cyc_series *series = &result->timings.items[i].series;

		if (cyc_request_stops_at(request, cyc_series_extent(series, CYC_GROUP_ALL, CYC_SIDE_BEST).max,
					 result->clock.hz))
			return true;
	}
	return false;
}

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_session session = { .request = cyc_request_make(CYC_JOB_MEASURE) };
	const struct cyc_budgets *budgets = &session.output.settings.budgets;
	struct cyc_operands operands = { 0 };
	int status = cyc_session_parse(&session, command, options, argc, argv, &operands, err);

	for (size_t i = 0; i < operands.count && !status; i++)
		status = cyc_request_add(&session.request, operands.items[i], err);
	for (size_t i = 0; !operands.count && i < budgets->count && !status; i++)
		status = add_budgeted(&session.request, &budgets->items[i], err);
	session.request.measure.spares_link = budgets->count;
	if (!status)
		status = cyc_session_run(&session, err);
	if (status >= 0 && has_stopped(&session.request, session.output.result))
		status = CYC_STATUS_OVER_BUDGET;
	cyc_session_release(&session);
	return status;
}

const struct cyc_command cyc_command_measure = {
	.name = "measure",
	.operands = "WHAT...",
	.summary = "time calls of functions, handlers or regions",
	.details = "Times each call from its first instruction to the first one back in its caller.\n"
		   "Interrupts and other tasks are left out, unless the call waits for them.\n"
		   "WHAT is a function (inlined too), file.c:function, an address, or a region\n"
		   "FROM..TO of two file.c:LINE or two addresses. Without any, it times what the\n"
		   "budgets name.\n\n"
		   "  cyccnt measure -e firmware.elf crc32 SysTick_Handler\n"
		   "  cyccnt measure -e firmware.elf -n 1000 pid.c:40..pid.c:52",
	.run = run,
};
