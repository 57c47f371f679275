/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The checks behind --reset: one that can upset the firmware, and then the reset that puts it right. */
#include "selftest/check.h"
#include "target/comparators.h"
#include "target/control.h"

#include <stdio.h>
#include <string.h>

#define FLAG_READINGS 40
#define RESET_PAUSE_NS (2 * CYC_NS_PER_MS)

/* SysTick stands still in a halt, so a flag that the second read lacks was taken by the first. */
int cyc_selftest_countflag(struct cyc_selftest *test, struct cyc_error *err)
{
	for (uint32_t i = 0; i < FLAG_READINGS && cyc_selftest_goes_on(test); i++) {
		struct cyc_selftest_stop stop;
		struct cyc_batch batch = { 0 };
		int status = cyc_selftest_rest(test, &stop, err);
		const uint32_t *csr = cyc_batch_read_repeated(&batch, SYST_CSR, 2);

		if (!status)
			status = cyc_link_run(test->target->link, &batch, err);
		if (status)
			return status;
		if (!(csr[0] & SYST_CSR_ENABLE))
			return cyc_selftest_find(test, CYC_FINDING_SKIP, "SysTick is off");
		if (!(csr[0] & SYST_CSR_COUNTFLAG))
			continue;
		cyc_selftest_saw(test, "is_stolen", json_boolean(!(csr[1] & SYST_CSR_COUNTFLAG)));
		if (csr[1] & SYST_CSR_COUNTFLAG)
			return cyc_selftest_find(test, CYC_FINDING_OK,
						 "a debugger's read leaves SysTick's flag set");
		return cyc_selftest_find(
			test, CYC_FINDING_LIMIT,
			"a debugger's read clears SysTick's flag, so irq can cost the firmware a tick");
	}
	return cyc_selftest_find(test, CYC_FINDING_SKIP, "SysTick's flag was never seen set");
}

/* Bits that are set before the reset, and looked for after it. */
struct witness {
	const char *name;
	uint32_t address, mask;
};

static int arm(struct cyc_target *target, struct witness *witnesses, size_t *count, struct cyc_error *err)
{
	struct cyc_batch batch = { 0 };
	uint32_t index;
	int status = 0;

	witnesses[(*count)++] = (struct witness){ "C_DEBUGEN", DHCSR, DHCSR_C_DEBUGEN };
	witnesses[(*count)++] = (struct witness){ "VC_CORERESET", DEMCR, DEMCR_VC_CORERESET };
	witnesses[(*count)++] = (struct witness){ "TRCENA", DEMCR, DEMCR_TRCENA };
	if (target->core.counter == CYC_COUNTER_READY)
		witnesses[(*count)++] = (struct witness){ "CYCCNTENA", DWT_CTRL, DWT_CTRL_CYCCNTENA };
	if (target->core.breakpoints) {
		witnesses[(*count)++] = (struct witness){ "FPB", FP_CTRL, FP_CTRL_ENABLE };
		status = cyc_breakpoints_enable(target, err);
	}
	if (!status && target->core.counter != CYC_COUNTER_LOCKED &&
	    cyc_watchpoint_take(target, CYC_WATCH_HALT_ON_PC, &index)) {
		witnesses[(*count)++] =
			(struct witness){ "watchpoint", DWT_FUNCTION(index), DWT_FUNCTION_KIND };
		cyc_watchpoint_queue(target, &batch, index, CYC_WATCH_HALT_ON_PC, CYC_NEVER_EXECUTED);
		status = cyc_target_run(target, &batch, err);
	}
	return status ? status
		      : cyc_target_change(target, DEMCR, DEMCR_VC_CORERESET, DEMCR_VC_CORERESET, err);
}

/* Until the reset has been seen to come and go. */
static int await_reset(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_target *target = test->target;
	int status = 0;

	do {
		cyc_clock_sleep_until(cyc_clock_now() + RESET_PAUSE_NS);
		status = status == CYC_NO_TARGET ? cyc_link_reconnect(target->link, err) : 0;
		if (!status)
			status = cyc_target_poll(target, err);
	} while ((status ? cyc_link_may_recover(status)
			 : target->resets == test->resets || target->in_reset) &&
		 cyc_clock_now() < test->deadline_ns);
	if (status == CYC_NO_TARGET)
		cyc_error_append(
			err, "\nThe chip has not answered since the reset; some lock their debug port then");
	return status;
}

static int examine(struct cyc_selftest *test, const struct witness *witnesses, size_t count, char *lost,
		   size_t size, struct cyc_error *err)
{
	struct cyc_target *target = test->target;

	for (const struct witness *witness = witnesses; witness < witnesses + count; witness++) {
		uint32_t value = target->state.debug_enabled ? DHCSR_C_DEBUGEN : 0;
		int status = 0;

		/* Without TRCENA the DWT reads as junk. */
		if (witness->address != DHCSR && witness->address != DEMCR)
			status = cyc_target_enable_dwt(target, err);
		if (!status && witness->address != DHCSR)
			status = cyc_target_read(target, witness->address, &value, 1, err);
		if (status)
			return status;
		cyc_selftest_saw(test, witness->name, json_boolean(value & witness->mask));
		if (!(value & witness->mask))
			snprintf(lost + strlen(lost), size - strlen(lost), "%s%s", *lost ? ", " : "",
				 witness->name);
	}
	return 0;
}

int cyc_selftest_reset(struct cyc_selftest *test, struct cyc_error *err)
{
	struct cyc_target *target = test->target;
	struct witness witnesses[6];
	size_t count = 0;
	char lost[96] = "";
	int status = arm(target, witnesses, &count, err);

	if (!status)
		status = cyc_control_reset(target, err);
	if (!status)
		status = await_reset(test, err);
	if (status || target->resets == test->resets)
		return status ? status
			      : cyc_selftest_find(
					test, CYC_FINDING_LIMIT,
					"the chip ignores the request, so measure --reset cannot work");

	const bool is_caught = target->state.halted;

	test->resets = target->resets;
	if (is_caught)
		cyc_control_count_halt(target);
	status = examine(test, witnesses, count, lost, sizeof(lost), err);
	if (!status)
		status = cyc_target_rearm(target, err);
	cyc_selftest_saw(test, "is_caught", json_boolean(is_caught));
	return status ? status
		      : cyc_selftest_find(test, is_caught ? CYC_FINDING_OK : CYC_FINDING_LIMIT, "%s%s; %s",
					  *lost ? "it clears " : "the debug set-up survives it", lost,
					  is_caught ? "the core stops at the reset vector"
						    : "the boot cannot be caught");
}
