/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "base/units.h"
#include "cli/commands.h"
#include "cli/session.h"

#include <string.h>

/* Without names, nobody can say how many runs to wait for. */
#define DEFAULT_DURATION_NS (2 * CYC_NS_PER_S)
/* Places take turns on the breakpoints, and some never run. */
#define MASKED_DURATION_NS (5 * CYC_NS_PER_S)

static int set_trigger_write(void *settings, const char *text, struct cyc_error *err)
{
	struct cyc_request *request = settings;
	const char *equals = strchr(text, '=');
	uint64_t address = 0, value = 0;
	char first[32];

	if (!equals || equals - text >= (ptrdiff_t)sizeof(first))
		return cyc_fail(err, CYC_INVALID, "'%s' is not ADDR=VALUE, such as 0x40013c10=1", text);
	snprintf(first, sizeof(first), "%.*s", (int)(equals - text), text);

	int status = cyc_parse_integer(first, 0, UINT32_MAX, &address, err);

	if (!status)
		status = cyc_parse_integer(equals + 1, 0, UINT32_MAX, &value, err);
	request->irq.trigger_write = true;
	request->irq.trigger_address = (uint32_t)address;
	request->irq.trigger_value = (uint32_t)value;
	return status;
}

CYC_SWITCH(struct cyc_request, no_halt)
CYC_SWITCH_AT(struct cyc_request, masked, irq.masked)
CYC_SWITCH_AT(struct cyc_request, trigger, irq.trigger)

static const struct cyc_option options[] = {
	{ "count", 'n', "COUNT", "runs to time of each (100 of those named)", cyc_session_set_count },
	{ "time", 't', "DURATION", "how long to watch (2s, if none is named)", cyc_session_set_duration },
	{ "method", 0, "NAME", "auto, halt, trace or sample", cyc_session_set_method },
	{ "no-halt", 0, NULL, "never halt the core", set_no_halt },
	{ "timeout", 0, "10s", "give up after this long without a run; 0 waits for ever",
	  cyc_session_set_timeout },
	{ "masked", 0, NULL, "time the code that holds interrupts off; this halts", set_masked },
	{ "trigger", 0, NULL, "measure latency too; this halts, and runs the handler", set_trigger },
	{ "trigger-write", 0, "ADDR=VALUE", "like --trigger, but request the IRQ by this 32-bit write",
	  set_trigger_write },
	{ "freeze", 0, "timers", "stop the chip's timers while the core is halted", cyc_session_set_freeze },
	{ 0 },
};

static int run(const struct cyc_command *command, int argc, char **argv, struct cyc_error *err)
{
	struct cyc_session session = { .request = cyc_request_make(CYC_JOB_IRQ) };
	struct cyc_request *request = &session.request;
	struct cyc_operands operands = { 0 };

	request->count = 0;

	int status = cyc_session_parse(&session, command, options, argc, argv, &operands, err);

	for (size_t i = 0; i < operands.count && !status; i++)
		status = cyc_request_add(request, operands.items[i], err);
	if (!request->duration_ns && request->irq.masked)
		request->duration_ns = MASKED_DURATION_NS;
	else if (!request->count && !request->duration_ns && request->what_count)
		request->count = CYC_DEFAULT_CALLS;
	else if (!request->count && !request->duration_ns)
		request->duration_ns = DEFAULT_DURATION_NS;
	if (!status)
		status = cyc_session_run(&session, err);
	cyc_session_release(&session);
	return status;
}

const struct cyc_command cyc_command_irq = {
	.name = "irq",
	.operands = "[IRQ...]",
	.summary = "time interrupts: duration, period, jitter and latency",
	.details = "With --swo it follows the exception trace. With --no-halt it samples. Otherwise it\n"
		   "halts at each handler. IRQ is a handler's name, SysTick, or an IRQ number.\n"
		   "--masked watches for 5s; name functions to watch only the places in them.\n\n"
		   "  cyccnt irq -e firmware.elf --swo 2M\n"
		   "  cyccnt irq -e firmware.elf --trigger TIM2_IRQHandler SysTick\n"
		   "  cyccnt irq -e firmware.elf --masked --budget 'masked:max<=20us'\n"
		   "  cyccnt irq --trigger-write 0x40013c10=1 6",
	.run = run,
};
